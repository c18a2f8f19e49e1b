"""Text file formats: column files, segmented corpora and dictionaries."""
