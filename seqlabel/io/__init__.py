"""Files: compression, atomic output, TOML, tables, label files, and the reader and writer contracts."""
