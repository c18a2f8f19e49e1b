"""The entry point of `python -m seqlabel`."""

from seqlabel.cli.main import main

main()
