"""The DNA emission and the CpG-island decoders."""
