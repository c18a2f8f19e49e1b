"""Word segmentation with the bundled model."""

import json
import re

import numpy as np
import pytest
from support import write_file

import seqlabel
from seqlabel import cut

TEXT = "今天的天气很好，我们一起去公园散步，然后在附近的餐厅吃了午饭。"


@pytest.fixture(scope="module")
def chinese_model():
    return seqlabel.load("zh-words")


def test_simplified_and_traditional_text_are_segmented_alike():
    assert cut("我们在北京学习经济") == ["我们", "在", "北京", "学习", "经济"]
    assert cut("我們在北京學習經濟") == ["我們", "在", "北京", "學習", "經濟"]


@pytest.mark.parametrize(
    "token",
    [
        "23,876",
        "3.5%",
        "２０００",
        "café",
        "cafe\u0301s",
        "don't",
        "https://example.org/a?b=1&c=%20#d",
        "www.example.cn/x",
        "a.b+c@example.co.uk",
        "👨‍👩‍👧‍👦",
        "👍🏽",
        "🇨🇳",
        "1️⃣",
    ],
)
def test_numbers_addresses_and_graphemes_are_not_split(token):
    for text in f"他说{token}。很好", token, f"🇯🇵{token}的":
        assert any(token in word for word in cut(text))
    assert cut(f"{token}，")[-1] == "，"


def test_offsets_index_the_original_text(chinese_model, cli):
    text = "\t我们\u3000喜欢 𠀀𠀁 New  York\n\n 学习\x85😀"
    words = [text[span.start : span.end] for span in chinese_model.label(text)]
    assert "".join(words) == "".join(text.split())
    assert (
        words
        == cut(text)
        == [word for line in seqlabel.cut_many(text.split("\n")) for word in line]
    )
    write_file("input.txt", text.replace("\n", "\r\n"))
    assert cli("label -m zh-words input.txt").split("\n")[:-1] == [
        " ".join(cut(line)) for line in text.split("\n")
    ]
    entries = list(map(json.loads, cli("label -m zh-words input.txt --format jsonl").splitlines()))
    assert [(entry["line"], entry["text"]) for entry in entries] == list(
        enumerate(text.split("\n"), 1)
    )
    assert [
        entry["text"][span["start"] : span["end"]] for entry in entries for span in entry["spans"]
    ] == words


@pytest.mark.parametrize("index", [0, 15, len(TEXT)])
def test_unseen_character_does_not_change_distant_states(chinese_model, index):
    expected = chinese_model.decode(TEXT).path
    actual = np.delete(chinese_model.decode(TEXT[:index] + "𪚥" + TEXT[index:]).path, index)
    is_distant = abs(np.arange(len(TEXT)) - index) > 5
    assert (actual == expected)[is_distant].all()


def test_long_text_has_a_valid_path_at_any_block_size(chinese_model):
    text = "".join(
        np.random.default_rng(0).choice(list(TEXT.replace("，", "").replace("。", "")), 5000)
    )
    path = chinese_model.decode(text).path
    assert re.fullmatch("(S|BM*E)+", "".join(chinese_model.states[state] for state in path))
    with seqlabel.settings(block=512):
        assert (chinese_model.decode(text).path == path).all()
    assert (chinese_model.decode_each([TEXT, text, "好"])[1].path == path).all()


def test_entities_returns_the_words_of_a_segmenter(chinese_model):
    assert [(span.start, span.end) for span in seqlabel.entities(chinese_model, "abc 我们")] == [
        (0, 3),
        (4, 6),
    ]


def test_gbk_input_requires_the_encoding_option(cli):
    write_file("input.txt", TEXT.encode("gbk"))
    assert cli("label -m zh-words input.txt --encoding gbk").split() == cut(TEXT)
    assert re.search(
        "input.txt: line 1 .* --encoding", cli("label -m zh-words input.txt", status=1)
    )


def test_numbered_table_of_raw_text_keeps_every_cell(cli):
    write_file("input.txt", "1\t我们学习\t好\n2\t北京\t好\n")
    assert cli("label -m zh-words input.txt") == "1 我们 学习 好\n2 北京 好\n"
