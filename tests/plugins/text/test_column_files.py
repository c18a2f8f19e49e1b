"""Column files are parsed exactly, or rejected."""

import pytest
from support import write_file

import seqlabel

TWO_SENTENCES = [(["We", "saw", "Oslo"], ["O", "O", "I-LOC"]), (["Bern", "won"], ["I-LOC", "O"])]


def format_conllu(*words):
    return "".join(
        f"{word_id}\t{form}\t_\t{tag}\t_\t_\t0\t_\t_\t_\n" for word_id, form, tag in words
    )


def read_examples(tmp_path, text):
    """Return the (tokens, tags) of each sentence in a file that contains `text`."""
    path = write_file(tmp_path / "input.txt", text)
    records = seqlabel.read(path, seqlabel.load("tagger"), examples=True)
    return [(record.sequence, record.path) for record in records]


def read_sequences(tmp_path, text):
    """Return the sequence of each record in a file that contains `text`, ignoring tags."""
    path = write_file(tmp_path / "input.txt", text)
    return [record.sequence for record in seqlabel.read(path, seqlabel.load("tagger"))]


@pytest.mark.parametrize(
    "text",
    [
        '#\tO\nAda\tB-PER\n,\tO\n\n"\tO\n',
        '# id 7\n# O\nAda B-PER\n, O\n\n# text = "\n" O\n',
        '#\tO\t\nAda\tB-PER\xa0\t\n","\tO\t\n\t\t\n""""\tO\t\n',
        '"#"\t"O"\n"Ada"\t"B-PER"\n","\t"O"\n\n""""\t"O"\n',
        'Word,Tag\r\n#,O\r\nAda,B-PER\r\n",",O\r\n,\r\n"""",O\r\n',
        '#;O\nAda;B-PER\n,;O\n;\n"""";O\n',
        'label\ttoken\tnote\nO\t#\tx\nB-PER\tAda\tx\nO\t,\tx\n\nO\t"\tx\n',
        '\ufeff-DOCSTART- O\n\n# O\nAda B-PER\n, O\n\u3000\n\ufeff" O',
    ],
)
def test_delimiter_and_quoting_variants_parse_identically(tmp_path, text):
    assert read_examples(tmp_path, text) == [
        (["#", "Ada", ","], ["O", "B-PER", "O"]),
        (['"'], ["O"]),
    ]
    assert read_sequences(tmp_path, text) == [["#", "Ada", ","], ['"']]


def test_conllu_skips_multiword_tokens_and_empty_nodes(tmp_path):
    text = "# text = du # _ 10 000\n" + format_conllu(
        ("0.1", "empty", "X"),
        ("1-2", "du", "_"),
        (1, "de", "ADP"),
        (2, "le", "DET"),
        ("2.1", "empty", "X"),
        (3, "#", "SYM"),
        (4, "_", "SYM"),
        (5, "10 000", "NUM"),
    )
    assert read_examples(tmp_path, text) == [
        (["de", "le", "#", "_", "10 000"], ["ADP", "DET", "SYM", "SYM", "NUM"])
    ]
    space_delimited = format_conllu((1, "a", "DET"), (2, "b", "X")).replace("\t", " ")
    assert read_examples(tmp_path, space_delimited) == [(["a", "b"], ["DET", "X"])]


@pytest.mark.parametrize(
    "names",
    [
        "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC MY:NOTE",
        "ID FORM MY:NOTE UPOS",
        "UPOS ID LEMMA FORM",
        "FORM UPOS LEMMA",
    ],
)
def test_conllu_plus_declares_its_columns(tmp_path, names):
    words = [
        {"ID": "1", "FORM": "#", "LEMMA": "#", "UPOS": "SYM"},
        {"ID": "2", "FORM": "cats", "LEMMA": "cat", "UPOS": "NOUN", "MY:NOTE": "a b"},
    ]
    rows = ["\t".join(word.get(name, "_") for name in names.split()) for word in words]
    text = "\n".join([f"# global.columns = {names}", "# text = # cats", *rows, "", ""])
    assert read_examples(tmp_path, text * 2) == [(["#", "cats"], ["SYM", "NOUN"])] * 2


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    "text",
    [
        "sentence_id,words,labels|7,We,O|7,saw,O|7,Oslo,I-LOC|8,Bern,I-LOC|8,won,O",
        "Word,Tag,SentID|We,O,a|saw,O,a|,,|Oslo,I-LOC,a|Bern,I-LOC,b|won,O,b",
        "Sentence #,Word,POS,Tag|S: 1,We,P,O|,saw,V,O|,Oslo,N,I-LOC|S: 2,Bern,N,I-LOC|,won,V,O",
        ",tweet_id,token,bio|0,7,We,O|1,7,saw,O|2,7,Oslo,I-LOC|3,9,Bern,I-LOC|4,9,won,O",
        "doc,sent,word,ner|a,1,We,O|a,1,saw,O|a,1,Oslo,I-LOC|b,1,Bern,I-LOC|b,1,won,O",
        "My corpus,,|id,word,tag|1,We,O|2,saw,O|3,Oslo,I-LOC|1,Bern,I-LOC|2,won,O",
        "0,We,O|0,saw,O|0,Oslo,I-LOC|1,Bern,I-LOC|1,won,O",
        "s1,1,We,O|s1,2,saw,O|s1,3,Oslo,I-LOC|s2,1,Bern,I-LOC|s2,2,won,O",
        "word,entity|We,O|saw,O|Oslo,I-LOC|,|Bern,I-LOC|won,O",
        "We,O|saw,O|Oslo,I-LOC|-DOCSTART-,O|Bern,I-LOC|won,O",
    ],
)
def test_id_columns_define_sentence_boundaries(tmp_path, text, separator):
    text = text.replace("|", "\n").replace(",", separator)
    assert read_examples(tmp_path, text) == TWO_SENTENCES


@pytest.mark.parametrize("row", [" \tO", "  O", "\u3000 O"])
def test_space_can_be_a_token(tmp_path, row):
    assert read_sequences(tmp_path, f"我 O\n{row}\n好 O\n") == [["我", row[0], "好"]]


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000"])
def test_token_may_contain_a_unicode_space(tmp_path, space):
    text = f"San{space}Jose B-LOC\nis O\n{space} O\nwarm O\n"
    expected = [f"San{space}Jose", "is", space, "warm"], ["B-LOC", "O", "O", "O"]
    assert read_examples(tmp_path, text) == [expected]


def test_two_word_comment_is_not_a_token(tmp_path):
    assert read_examples(tmp_path, "# newdoc\nOslo B-LOC\n") == [(["Oslo"], ["B-LOC"])]


@pytest.mark.parametrize(
    "text",
    [
        "I live in the USA\n",
        "Hello world .\nGood bye .\n",
        "He came , too .\nOh no .\n" * 20,
        "1\tMary lived here\n2\tShe left\n",
        "1 man left\n",
        "张三在北京\n李四在上海\n",
    ],
)
def test_raw_sentences_are_not_detected_as_columns(tmp_path, text):
    assert read_sequences(tmp_path, text) == text.splitlines()


def test_columns_with_lowercase_tags_are_detected(tmp_path):
    assert read_sequences(tmp_path, "我 r\n爱 v\n") == [["我", "爱"]]
    words = [f"w{index}" for index in range(20)]
    text = "".join(
        f"{word} {tag}\n" for word, tag in zip(words, ["noun", "verb"] * 10, strict=True)
    )
    assert read_sequences(tmp_path, text) == [words]


def test_malformed_row_error_gives_the_line_number(cli):
    write_file("train.txt", "a\tO\nb\tO\n\nc\n")
    assert "train.txt: line 4: expected 2 columns" in cli(
        "train -m tagger train.txt -o model.npz", status=1
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (format_conllu((1, "a", "X"), (2, "b", "_")), "line 2: the tag is missing"),
        (format_conllu((1, "a", "X"), (2, "b", "X"), (1, "c", "X")), "line 3: expected word 3"),
        (
            format_conllu((1, "a", "X")) + "\n" + format_conllu((2, "b", "X")),
            "line 3: expected word 1",
        ),
        (format_conllu(("1.0", "a", "X")), "line 1: '1.0' is not a word id"),
        (format_conllu(("1E+00", "a", "X")), r"line 1: '1E\+00' is not a word id"),
        ("My corpus of names\na\tO\nb\tO\n", "line 1: expected 2 columns"),
        ("a\tO\n\tO\nb\tO\n", "line 2: the token is missing"),
        ("a\tB-X\nb\ti-X\n", "line 2: 'i-X' is not a tag"),
        ("a\tB-X\nb\t0\n", "line 2: '0' is not a tag"),
        ("B-X\ta\nO\tb\n", "column 1 holds tags"),
    ],
)
def test_invalid_column_file_is_rejected(tmp_path, text, message):
    with pytest.raises(seqlabel.SeqlabelError, match=f"input.txt: {message}"):
        read_examples(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("token,ner,pos\nOslo,B-LOC,NNP\nwon,O,VBD\n", "columns 2 and 3 .* --tag-column"),
        ("text,token,tag\nhi,Oslo,B-LOC\nhi,won,O\n", "columns 1 and 2 .* --token-column"),
        ("text,label\nI like it a lot,good\nIt was not fun,bad\n", "holds sentences"),
        ("Wort\tKlasse\nOslo\tB-LOC\nwon\tO\n", "if it is a header"),
        ("1\tcats\tcat\tNOUN\n2\tslept\tsleep\tVERB\n", "lemmas; give --tag-column"),
        ("Oslo\tB-LOC\t0.9\nwon\tO\t0.8\n", "numbers or placeholders; give --tag-column"),
        ("# global.columns = ID FORM LEMMA\n1\tcats\tcat\n", "no column .* --tag-column"),
        (
            "# global.columns = ID FORM UPOS\n1\ta\tX\n\n# global.columns = ID FORM XPOS\n",
            "line 4: global.columns differs",
        ),
        ("line,word,tag\n1,a,O\n1,b,B-X\n2,c,I-X\n2,d,O\n", "'line' may identify sentences"),
        ("1-1\tOslo\tB-LOC\n1-2\twon\tO\n", "line 1: '1-1' is not a range"),
        ("San\tB-LOC\n\nJose\tI-LOC\n\n" * 9, "a blank line follows every token"),
    ],
)
def test_ambiguous_column_file_is_rejected(tmp_path, text, message):
    with pytest.raises(seqlabel.SeqlabelError, match=message):
        read_examples(tmp_path, text)
