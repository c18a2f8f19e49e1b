"""Jobs. Command-line flags and job-file keys fill the same configuration, which is then run."""
