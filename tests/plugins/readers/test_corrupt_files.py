"""A corrupt file raises SeqlabelError or gives valid output."""

import io
import struct
from contextlib import suppress

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord
from support.reading import read_records, read_spans

from seqlabel import SeqlabelError

pytestmark = pytest.mark.usefixtures("cli")  # for its temporary working directory


def encode_masked_two_bit(*names):
    """Each record is TCAGTCAG, with two N and two masked bases."""
    start = 16 + sum(len(name) + 5 for name in names)
    index = [bytes([len(name)]) + name + struct.pack("<I", start) for name in names]
    body = struct.pack("<8I", 8, 1, 2, 2, 1, 4, 2, 0) + b"\x1b\x1b"
    return struct.pack("<4I", 0x1A412743, 0, len(names), 0) + b"".join(index) + body


def format_flat_file(format_name):
    feature = SeqFeature(SimpleLocation(1, 5, -1) + SimpleLocation(9, 12, -1), "CDS")
    record = SeqRecord(
        Seq("ACGT" * 20), "A1.2", "A1", "x", None, [feature], {"molecule_type": "DNA"}
    )
    return record.format(format_name).encode()


def encode_npy(values):
    stream = io.BytesIO()
    np.save(stream, values)
    return stream.getvalue()


SAMPLES = {
    "fasta": b"; note\n>a one\nACGT\nAC\n>b\nGG\n",
    "fastq": b"@a one\nACGT\n+\nIIII\n@b\nGG\n+\nII\n",
    "genbank": format_flat_file("genbank"),
    "embl": format_flat_file("embl"),
    "2bit": encode_masked_two_bit(b"a", b"b"),
    "npy": encode_npy(np.eye(2)),
    "table": b'Run\n"","x","y",\n"1",0.5,2,\n"2",NA,1e3,\n',
    "bedgraph": b"track type=bedGraph\na\t0\t10\t0.5\na\t10\t20\t2\nb\t0\t5\t1\n",
    "symbols": b'eat "watch"\neat,eat\n',
    "bed": b'"","chrom","start","end","name"\n"1","a",1e+05,100005.0,"x"\n',
    "gff": b"a\t.\tregion\t1\t9\t.\t+\t.\tIs_circular=true\na\t.\tx\t5\t12\t.\t+\t.\t.\n",
}


def generate_corruptions(content, count=120):
    random = np.random.default_rng(0)
    for index in random.integers(0, len(content), count).tolist():
        yield content[:index]
        yield content[:index] + content[index + random.integers(1, 9) :]
        yield (
            content[:index]
            + bytes([random.choice(list(b'\xff\t\n"(>-.,;09e '))])
            + content[index + 1 :]
        )


def test_duplicate_two_bit_ids_are_rejected():
    assert [record.sequence for record in read_records(encode_masked_two_bit(b"a", b"b"))] == [
        b"TCNNtcAG"
    ] * 2
    with pytest.raises(SeqlabelError, match="two records have the same id"):
        read_records(encode_masked_two_bit(b"a", b"a"))


@pytest.mark.parametrize("reader", [name for name in SAMPLES if name not in ("bed", "gff")])
def test_corrupt_sequence_file_is_rejected_or_gives_record_ids(reader):
    assert read_records(SAMPLES[reader], None, reader)
    for content in generate_corruptions(SAMPLES[reader]):
        with suppress(SeqlabelError):
            assert all(record.id for record in read_records(content, None, reader))


@pytest.mark.parametrize("reader", ["genbank", "embl", "bed", "gff"])
def test_corrupt_label_file_is_rejected_or_gives_valid_spans(reader):
    assert read_spans(SAMPLES[reader])
    for content in generate_corruptions(SAMPLES[reader]):
        with suppress(SeqlabelError):
            assert all(
                0 <= span.start <= span.end
                for spans in read_spans(content).values()
                for span in spans
            )


def test_complex_npy_array_is_rejected():
    with pytest.raises(SeqlabelError, match="not of complex128"):
        read_records(encode_npy(np.array([1j])))
