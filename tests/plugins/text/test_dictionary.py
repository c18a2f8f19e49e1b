"""Dictionary files, and their effect on segmentation."""

import pytest
from support import write_file

import seqlabel
from seqlabel import Segmenter
from seqlabel.plugins.text.formats.dictionary import read_dictionary


def test_dictionary_words_are_not_split(cli):
    write_file("words.txt", "\ufeff天气很好 10 n\r\n\r\nNew York\nC++语言 nz\n去公\t5\nAI\n")
    write_file("input.txt", "今天天气很好，去公园用C++语言在New York写MAIN\n")
    words = Segmenter(dictionary="words.txt").cut("今天天气很好，去公园用C++语言在New York写MAIN")
    assert {"天气很好", "去公", "C++语言", "New York", "MAIN"} <= set(words)
    assert cli("label -m zh-words input.txt --dictionary words.txt") == " ".join(words) + "\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("云计算 1,200 n", [("云计算", 1200, "n")]),
        ("云计算 n 5", [("云计算", 5, "n")]),
        ("云计算\t1.2E+03\tn", [("云计算", 1200, "n")]),
        ('"云计算"\t"5"\t"n"', [("云计算", 5, "n")]),
        ("云计算，5，n", [("云计算", 5, "n")]),
        ("云计算,,\n,,", [("云计算", 0, "")]),
        ("New York;5;ns", [("New York", 5, "ns")]),
        ('"一是,二是",5', [("一是,二是", 5, "")]),
        ("一是，二是", [("一是，二是", 0, "")]),
        ("1,000", [("1,000", 0, "")]),
        ("鸿蒙 2.0\t", [("鸿蒙 2.0", 0, "")]),
        ("iPhone 15\t", [("iPhone 15", 0, "")]),
        ("云计算 0", []),
    ],
)
def test_dictionary_line_formats_are_parsed(tmp_path, line, expected):
    assert list(read_dictionary(write_file(tmp_path / "words.txt", line))) == expected


def test_dictionary_entry_without_a_word_is_rejected(tmp_path):
    with pytest.raises(seqlabel.SeqlabelError, match="line 1: the word must be in the first"):
        Segmenter(dictionary=write_file(tmp_path / "words.txt", "5\t云计算\n"))
    with pytest.raises(seqlabel.SeqlabelError, match="must be strings"):
        Segmenter(dictionary=["云计算", float("nan")])


@pytest.mark.parametrize("line", ["喜欢音乐 slogan", "喜欢音乐,slogan", "喜欢音乐 slogan 5"])
def test_dictionary_accepts_a_custom_tag(tmp_path, line):
    segmenter = seqlabel.Segmenter(dictionary=write_file(tmp_path / "words.txt", line))
    assert segmenter.cut("他们喜欢音乐") == ["他们", "喜欢音乐"]


@pytest.mark.parametrize("line", ["喜欢音乐 ORG", "喜欢音乐 0.5", "喜欢音乐,口号"])
def test_ambiguous_dictionary_line_is_rejected(tmp_path, line):
    with pytest.raises(seqlabel.SeqlabelError, match=r"line 1: .* put a tab after the word"):
        seqlabel.Segmenter(dictionary=write_file(tmp_path / "words.txt", line))
