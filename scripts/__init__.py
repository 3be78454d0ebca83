"""Set-up, test rigs and builders that the Makefile runs."""
