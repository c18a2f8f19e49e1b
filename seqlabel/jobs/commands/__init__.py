"""One module for each command, with the function `run_job`."""
