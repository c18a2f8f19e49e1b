"""BED and GFF dialects are read, and 1-based tables are never read as BED."""

import pytest
from support import write_file
from support.reading import read_records, read_spans

import seqlabel
from seqlabel import SeqlabelError, Span

GAUSSIAN = seqlabel.HMM([1], [[1]], seqlabel.Gaussian([0], [1]))

pytestmark = pytest.mark.usefixtures("cli")  # for its temporary working directory


@pytest.mark.parametrize(
    "content",
    [
        "7\t1e+05\t1.5e+07\tx\t0\t-\n",
        "7,100000.0,15000000.0,x,0.0,-\n",
        "7 1.000000000000000000e+05 1.5000000E+07 x 0 -\n",
        "7;100000;15000000;x;1,2,3;-\n",
        "# columns: chrom, start, end\n7\t100000\t15000000\tx\t0\t-\n",
        ",chrom,start,end,name,score,strand\n0,7,100000,15000000,x,0,-\n",
        '"","chr","start","end","name","strand"\n"1","7",1e+05,1.5e+07,"x","-"\n',
        "Name,Strand,End,Start,Chromosome\nx,-,15000000,100000,7\n",
        "#bin\tname\tchrom\tstrand\ttxStart\ttxEnd\n585\tx\t7\t-\t100000\t15000000\n",
        "7\t.\tx\t100001.0\t1.5e+07\t.\t-\t.\tID=1\n",
        "My genes,,,,,,,,\nseqid,source,type,start,end,score,strand,phase,attributes\n7,.,x,100001,15000000,.,-,.,ID=1\n",
        '7\t.\tx\t100001\t15000000\t.\t-\t.\tnote "' + "5 " * 100_000 + '";\n',
    ],
    ids=lambda content: content[:30],
)
def test_label_dialects_give_the_same_span(content):
    assert read_spans(content) == {"7": [Span(100_000, 15_000_000, "x", "-")]}


def test_ids_that_resemble_keywords_are_kept():
    assert read_spans('"chr" "start" "end" "name"\n"1" "a" 0 5 "x y"\n') == {
        "a": [Span(0, 5, "x y")]
    }
    assert list(read_spans("track name=x\ntrack\t0\t5\nbin\t0\t5\n")) == ["track", "bin"]
    [record] = read_records("track1\t0\t10\t1\ntrack1\t10\t20\t2\n", GAUSSIAN)
    assert (record.id, record.sequence.tolist()) == ("track1", [1, 2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\t0\t1.23E+08\n", "line 1: the position 1.23E\\+08 may have been rounded"),
        ("a\t0\t1.23457e+08\n", "may have been rounded"),
        ("a\t0\t2.000\n", "'2.000' is not a position"),
        ("a\t0\t2.5\n", "'2.5' is not a position"),
        ("chrom start end\na one five\n", "line 2: expected BED"),
        ("a\tNA\tNA\na\t0\t5\n", "line 1: 'NA' is not a position"),
        ("a\t0\t5\n\t7\t9\n", "line 2: the record's id is missing"),
        ("a\t0\t5\nTotal\t0\t5\n", "line 2: this may be a spreadsheet's total row"),
        ('"a\nb"\t0\t5\n', "line 1: a quote is not closed"),
        ("chr start end\n1 7 100 200\n", "line 2: the header has one name too few"),
        ("seqnames,start,end,width,strand\na,1,300,300,*\n", "counts from 1"),
        ("a\t0\t300\tx\t0\t+\t0\t0\t0\t2\t10,20,\t0,100,\n", "the blocks must extend"),
        ("a\t.\tx\t301\t300\t.\t+\t.\t.\n", "no span can start at 301"),
    ],
)
def test_ambiguous_labels_are_rejected(content, message):
    with pytest.raises(SeqlabelError, match=f"in.txt: .*{message}"):
        read_spans(content)


@pytest.mark.parametrize(
    "content",
    [
        "# peaks\nchr\tstart\tend\tlength\tpileup\tname\nc\t11\t20\t10\t3.5\tp_1\n",
        "My peaks,,,\r\nCHR,START,END,Length\r\nc,11,20,10\r\n",
        "GeneID\tChr\tStart\tEnd\tStrand\ng\tc\t11\t20\t+\n",
        "497097\tc\t11\t20\t+\n",
        "g\t1\t11\t20\t+\n",
        "seqnames,start,end,strand\nc,11,20,+\n",
        "Chromosome name\tGene start (bp)\tGene end (bp)\nc\t11\t20\n",
        "seq from to\nc 11 20\n",
        "#CHROM\tBEGIN\tEND\nc\t11\t20\n",
        "Chr\tStart\tEnd\tRef\tAlt\nc\t11\t11\tA\tG\n",
        "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\nc\t11\t2205\tA\tG\n",
        "c\t11\t2205\tA\tG\t.\t.\t.\n",
        "@HD\tVN:1.6\n@SQ\tSN:c\tLN:90\nc\t11\t20\t+\ttarget\n",
        "c\t11\t20\t+\ttarget\n",
        "c\t11\t20\t10\nc\t31\t35\t5\n",
    ],
)
def test_one_based_tables_are_rejected(cli, content):
    write_file("table.txt", content)
    write_file("predicted.bed", "c\t10\t20\n")
    message = cli("evaluate predicted.bed table.txt", status=1)
    assert "table.txt: line" in message
    assert "from 1" in message


@pytest.mark.parametrize(
    ("content", "label", "strand"),
    [
        (
            "#bin\tswScore\tgenoName\tgenoStart\tgenoEnd\tgenoLeft\tstrand\trepName\trepClass\n"
            "585\t463\tc\t10\t20\t-70\t+\tAluY\tSINE\n",
            "AluY",
            "+",
        ),
        ("chrom\tstart\tend\tdepth\nc\t10\t20\t7\n", "", None),
        ("chr,start,end,length,state\nc,10,20,10,E1\n", "E1", None),
        ("# chrom end start name\nc 20 10 x\n", "x", None),
        ("#chrom\tstart\tend\tname\nc\t10\t20\tx\t0\t-\n", "x", "-"),
        ("Islands of sample A\n# start and end count from 0\nc\t10\t20\tx\n", "x", None),
        ("c\t10\t20\tp\t900\t.\t5.2\t-1\t4.1\t5\t3.10\t2.90\t10\t20\n", "p", None),
        ("c\t10\t20\tm\t20\t+\t10\t20\t255,0,0\t20\t75.00\t15\t5\t0\n", "m", "+"),
        ("c\t10\t20\tm\t20\t+\t10\t20\t255,0,0\t20\t75\t15\n", "m", "+"),
        ("Islands from UCSC\nc\t10\t20\n", "", None),
        ("Islands, human, hg38\nc\t10\t20\n", "", None),
        ("c 10 20 a,b;c,d 0 +\n", "a,b;c,d", "+"),
        ("c  \t 10\t20 x 0 -\n", "x", "-"),
        ("c\t10\t20\tx 0\t-\n", "x", "-"),
        ('c\t10\t20\t"abc\t0\t+\n', '"abc', "+"),
        ('c 10 20 "abc 0 +\n', '"abc', "+"),
    ],
)
def test_bed_label_and_strand_columns_are_detected(content, label, strand):
    assert read_spans(content) == {"c": [Span(10, 20, label, strand)]}


def test_unrecognized_text_column_is_rejected():
    with pytest.raises(SeqlabelError, match=r"column 4 \('kind'\) may hold the labels"):
        read_spans("chrom\tstart\tend\tkind\nc\t10\t20\tbackground\n")


def test_gff_feature_is_split_at_the_origin():
    actual = read_spans(
        "a\t.\tregion\t1\t100\t.\t+\t.\tIs_circular=true\na\t.\tCDS\t91\t120\t.\t+\t0\t.\n"
    )
    assert actual["a"][1:] == [Span(90, 100, "CDS", "+"), Span(0, 20, "CDS", "+")]


@pytest.mark.parametrize(
    "header", ["# comment\n" * 300, "##sequence-region c 1 90\n" * 9000], ids=["comment", "region"]
)
def test_gff_with_a_long_header_and_no_version(header):
    assert read_spans(header + "c\t.\tx\t11\t20\t.\t+\t.\tID=a\n") == {
        "c": [Span(10, 20, "x", "+")]
    }


def test_gff_wraps_before_its_circular_region():
    content = "c\t.\tx\t81\t100\t.\t+\t.\t.\nc\t.\tregion\t1\t90\t.\t+\t.\tID=r;Is_circular=true\n"
    expected = [Span(80, 90, "x", "+"), Span(0, 10, "x", "+")]
    assert read_spans(content, feature_types=["x"]) == {"c": expected}


@pytest.mark.parametrize(
    ("strand", "stop_codons", "expected"),
    [
        ("+", [(20, 22)], [(10, 22)]),
        ("-", [(8, 10)], [(7, 19)]),
        ("+", [(17, 19)], [(10, 19)]),
        ("+", [(20, 20), (41, 42)], [(10, 20), (40, 42)]),
    ],
)
def test_gtf_cds_includes_its_stop_codon(strand, stop_codons, expected):
    features = [("CDS", 11, 19), *(("stop_codon", *codon) for codon in stop_codons)]
    content = "".join(
        f'c\t.\t{kind}\t{start}\t{end}\t.\t{strand}\t0\tgene_id "g"; transcript_id "t";\n'
        for kind, start, end in features
    )
    spans = read_spans(content, feature_types=["CDS"])["c"]
    assert [(span.start, span.end) for span in spans] == expected
