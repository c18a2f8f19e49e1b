"""GenBank and EMBL features and headers, and agreement of the DNA formats."""

import pytest
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord
from support import parse_rows, write_file
from support.reading import read_spans
from support.two_bit import encode_two_bit

import seqlabel
from seqlabel import SeqlabelError, Span

LOCUS = "LOCUS       ctg                       60 bp    DNA     linear   BCT 01-JAN-2020"

pytestmark = pytest.mark.usefixtures("cli")  # for its temporary working directory


@pytest.fixture
def record(human):
    letters = Seq(human[40_000:50_000].upper())
    joined = SimpleLocation(100, 200, -1) + SimpleLocation(10, 50, -1)
    features = [SeqFeature(SimpleLocation(0, 900, 1), "gene"), SeqFeature(joined, "CDS")]
    annotations, qualities = {"molecule_type": "DNA"}, {"phred_quality": [29] * len(letters)}
    return SeqRecord(letters, "AB1.2", "AB1", "x", None, features, annotations, qualities)


def format_genbank(locus, features):
    table = "".join(f"     {key:16}{location}\n" for key, location in features)
    return (
        f"{locus}\nDEFINITION  test.\nFEATURES             Location/Qualifiers\n{table}"
        f"ORIGIN\n        1{' acgtacgtac' * 6}\n//\n"
    )


@pytest.mark.parametrize("format_name", ["fastq", "genbank", "embl", "2bit"])
def test_formats_match_fasta_and_reject_truncation(cli, record, format_name):
    data = (
        encode_two_bit(b"AB1.2", record.seq)
        if format_name == "2bit"
        else record.format(format_name).encode()
    )
    write_file("in.fa", record.format("fasta"))
    write_file("in.txt", data)
    assert cli("label -m cpg in.txt") == cli("label -m cpg in.fa") != ""
    write_file("in.txt", data[: len(data) * 3 // 4])
    assert "in.txt: " in cli("label -m cpg in.txt", status=1)


@pytest.mark.parametrize("format_name", ["genbank", "embl"])
def test_features_are_read_as_labels(cli, record, format_name):
    write_file("in.txt", record.format(format_name))
    spans = seqlabel.read_labels("in.txt", ["CDS"]).spans
    assert spans == {"AB1.2": [Span(100, 200, "CDS", "-"), Span(10, 50, "CDS", "-")]}
    with pytest.raises(seqlabel.SeqlabelError, match="did you mean 'CDS'"):
        seqlabel.read_labels("in.txt", ["cds"])


@pytest.mark.parametrize(
    "location", ["12.18", "(12.18)", "(3.5)..20", "14^17", "50..5", "join(1..5,order(7..9))"]
)
def test_indefinite_location_is_rejected_only_if_used(cli, location):
    write_file("in.gb", format_genbank(LOCUS, [("island", "<11..20"), ("variation", location)]))
    write_file("predicted.bed", "ctg\t10\t20\tisland\n")
    assert parse_rows(cli("evaluate predicted.bed in.gb"))[2][:3] == ["island", "span", "1.0"]
    write_file("predicted.bed", "ctg\t10\t20\tvariation\n")
    assert "feature 2 (variation)" in cli("evaluate predicted.bed in.gb", status=1)
    with pytest.raises(SeqlabelError, match="feature 2"):
        seqlabel.read_labels("in.gb", ["variation"])


def test_circular_genbank_with_a_long_name():
    name = "plasmid_with_a_very_long_name_v2"
    locus = f"LOCUS       {name}        60 bp ds-DNA     circular     22-SEP-2021"
    expected = [Span(50, 60, "x", "+"), Span(0, 5, "x", "+")]
    assert read_spans(format_genbank(locus, [("x", "51..5")])) == {name: expected}


def test_genbank_name_that_adjoins_the_length():
    name = "NODE_1_length_60_cov_13.66"
    content = format_genbank(f"LOCUS       {name}60 bp   DNA linear", [("x", "11..20")])
    assert read_spans(content) == {name: [Span(10, 20, "x", "+")]}
    assert [record.id for record in seqlabel.read("in.txt")] == [name]
    with pytest.raises(SeqlabelError, match="no space between the name and the length"):
        read_spans(content.replace(" acgtacgtac", "", 1))


def test_ena_submission_entries_have_their_names():
    content = "".join(
        f"ID   XXX; XXX; linear; genomic DNA; XXX; XXX; 10 BP.\nXX\nAC   XXX;\nXX\nAC * _{name}\n"
        "XX\nFH   Key             Location/Qualifiers\nFT   x               complement(3..6)\n"
        f"XX\nSQ   Sequence 10 BP;\n     {'acgtacgtac':73}10\n//\n"
        for name in ("ctgA", "ctgB")
    )
    assert read_spans(content) == {name: [Span(2, 6, "x", "-")] for name in ("ctgA", "ctgB")}
    assert [record.id for record in seqlabel.read("in.txt")] == ["ctgA", "ctgB"]
