"""The jobs that the command line and the library offer."""
