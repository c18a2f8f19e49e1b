"""The built-in writers."""
