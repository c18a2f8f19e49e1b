"""Parse file contents, through the file in.txt in the working directory."""

import seqlabel
from support import write_file


def read_spans(content, **options):
    """Return the spans, by record id, of a label file with `content`."""
    return seqlabel.read_labels(write_file("in.txt", content), **options).spans


def read_records(content, model=None, reader=None):
    """Return the records of a sequence file with `content`."""
    return list(seqlabel.read(write_file("in.txt", content), model, reader))
