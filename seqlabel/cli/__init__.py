"""The command line: argument parsing, signals, progress, and the commands that are not jobs."""
