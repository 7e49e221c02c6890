"""Teaching classes, and looking after names. Keys, files and commands all end here."""
