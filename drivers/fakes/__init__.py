"""Stand-ins for the hardware and its libraries, as strict as the parts, with faults to order."""
