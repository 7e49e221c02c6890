"""The program: the command line, the daemon and the work that they share."""
