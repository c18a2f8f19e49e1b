"""Training segmentation models, and the corpus formats that training reads."""

import re
from itertools import accumulate

import numpy as np
import pytest
from support import write_file

import seqlabel
from seqlabel import Record, Segmenter
from seqlabel.plugins.text.segmentation.encoding import encode_segmentation

SENTENCE = ["王二", "毕业于", "中国科学技术大学"]
CORPUS = "我们 喜欢 学习 中文 。\n他们 喜欢 北京 大学 。\n我 在 北京 学习 。\n"
TEXT = "今天的天气很好，我们一起去公园散步，然后在附近的餐厅吃了午饭。"


def read_corpus(tmp_path, text):
    path = write_file(tmp_path / "input.txt", text)
    records = seqlabel.read(path, seqlabel.load("bmes"), examples=True)
    return [(record.sequence, record.path) for record in records]


def test_words_round_trip_through_bmes_states():
    assert encode_segmentation(SENTENCE) == ("".join(SENTENCE), "BEBMEBMMMMMME")
    label_map = seqlabel.load("bmes").label_map
    runs = label_map.find_runs(range(13), np.array(["BMES".index(tag) for tag in "BEBMEBMMMMMME"]))
    assert label_map.merge_runs([runs], np.array([0, 13])).ends.tolist() == list(
        accumulate(map(len, SENTENCE))
    )


@pytest.mark.parametrize("model", ["bmes", "bmes-plain"])
def test_segmenter_reproduces_a_single_training_sentence(cli, model):
    write_file("corpus.txt", " ".join(SENTENCE))
    write_file("raw.txt", "".join(SENTENCE))
    cli(f"train -m {model} corpus.txt -o model.npz")
    assert cli("label -m model.npz raw.txt") == " ".join(SENTENCE) + "\n"


def test_fit_accepts_records_with_bmes_paths():
    records = [
        Record("", text, path=tags)
        for text, tags in map(encode_segmentation, map(str.split, CORPUS.splitlines()))
    ]
    assert Segmenter(seqlabel.load("bmes").fit(records)).cut("他们学习中文。") == [
        "他们",
        "学习",
        "中文",
        "。",
    ]


def test_baum_welch_improves_the_frequency_model_on_raw_text(cli):
    write_file("raw.txt", (TEXT + "\n") * 3)
    cli("train -m bmes-plain -o first.npz", write_file("corpus.txt", CORPUS))
    cli("train -m first.npz raw.txt --trainer baum-welch --max-iter 5 -o second.npz")
    assert seqlabel.load("second.npz").score(TEXT) > seqlabel.load("first.npz").score(TEXT) + 5
    assert "needs tags" in cli("train -m bmes raw.txt -o third.npz", status=1)


def test_lexicon_generalizes_to_words_absent_from_the_corpus(cli):
    rng = np.random.default_rng(0)
    words = [
        "".join(map(chr, rng.integers(0x4E10, 0x4E50, length)))
        for length in rng.integers(2, 5, 2000)
    ]
    write_file("corpus.txt", "\n".join(" ".join(rng.choice(words[:1500], 8)) for _ in range(300)))
    write_file("lexicon.txt", "\n".join(words))
    cli("train -m bmes corpus.txt --lexicon lexicon.txt -o model.npz")
    assert len(set(Segmenter("model.npz").cut("".join(words[1500:]))) & set(words[1500:])) > 400


def test_all_corpus_formats_give_the_same_weights(cli):
    sentences = [line.split() for line in CORPUS.splitlines()]
    conllu = "".join(
        "# text = x\n"
        + "".join(f"{word_id}\t{word}" + "\t_" * 8 + "\n" for word_id, word in enumerate(words, 1))
        + "\n"
        for words in sentences
    )
    corpora = (
        CORPUS,
        "\ufeff" + CORPUS.replace(" ", "\u3000").replace("\n", "\r\n\r\n"),
        re.sub(r"\s", r"/n\g<0>", CORPUS),
        re.sub(r"\s", r"_NN\g<0>", CORPUS),
        conllu,
        "".join("\n".join(words) + "\n\n" for words in sentences),
        "".join("\tn\n".join(words) + "\tn\n\n" for words in sentences),
        "".join(
            "".join(map("{} {}\n".format, *encode_segmentation(words))) + "\n"
            for words in sentences
        ),
        "".join(
            " ".join(map("{}/{}".format, *encode_segmentation(words))) + "\n" for words in sentences
        ),
    )
    weights = []
    for corpus in corpora:
        cli("train -m bmes -o model.npz", write_file("corpus.txt", corpus))
        weights.append(seqlabel.load("model.npz").emission.weights)
    assert weights[0].any()
    assert all(np.array_equal(weights[0], other) for other in weights)
    write_file("corpus.txt", corpora[2] + "没有 标记/n\n")
    assert "corpus.txt: line 4: '没有' is not word/tag" in cli(
        "train -m bmes corpus.txt -o model.npz", status=1
    )


@pytest.mark.parametrize(
    "text", ["他/b 们/e 买/s 12/s 本/s\n", "他\tB\n们\tE\n买\tS\n12\tS\n本\tS\n"]
)
def test_boundary_tags_join_characters_into_words(tmp_path, text):
    expected = read_corpus(tmp_path, "他们 买 12 本\n")
    assert read_corpus(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("我们/ 喜欢/ 学习\n", "the words are separated by '/'"),
        ("我们,喜欢,学习\n他,好,\n", "the words are separated by ','"),
        ("我们/r 喜欢 学习/v 好\n", "line 1: '喜欢' is not word/tag"),
        ("王 B-PER\n二 E-PER\n好 O\n", "line 1: these tags mark entities"),
    ],
)
def test_malformed_corpus_is_rejected(cli, text, message):
    write_file("corpus.txt", text)
    assert f"corpus.txt: {message}" in cli("train -m bmes corpus.txt -o model.npz", status=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("他们/代词 喜欢/动词 音乐/名词\n", "most words contain '/'"),
        ("他们 喜欢 音乐\n" * 9 + "他们/r 喜欢/v 音乐/n\n", "line 10 has word/tag pairs"),
        ("图/B 书/B2 馆/E\n" * 20, "every token is one character"),
        ("白日依山尽\n黄河入海流\n", "needs tags"),
        ("我用 Go 写了 3 个 app 程序。\n", "needs tags"),
    ],
)
def test_corpus_without_word_boundaries_is_rejected(cli, text, message):
    write_file("corpus.txt", text)
    assert message in cli("train -m bmes corpus.txt -o model.npz", status=1)
