"""The evaluate command on words and tags."""

from support import parse_rows, write_file


def test_evaluate_reports_word_and_unseen_word_scores(cli):
    write_file("predicted.txt", "我们 喜 欢 北京\n")
    write_file("reference.txt", "我们/r 喜欢/v\n北京/ns\n")
    write_file("train.txt", "我们 学习\n")
    report = parse_rows(cli("evaluate predicted.txt reference.txt --vocabulary train.txt"))
    assert report[1] == ["all", "word", "0.5", "0.6667", "0.5714", "4", "3", "2"]
    assert report[2][:4] == ["unseen", "word", "0.3333", "0.5"]
    assert "differ from character 3" in cli("evaluate predicted.txt train.txt", status=1)


def test_peoples_daily_markup_is_stripped_from_words(cli):
    write_file("predicted.txt", "中央 电台 的 1/2 [\n")
    write_file("reference.txt", "[中央/n 电台/n]nt 的{de5}/u 1/2/m [/w\n")
    assert parse_rows(cli("evaluate predicted.txt reference.txt"))[1][4] == "1.0"


def test_evaluate_reports_tag_and_span_scores(cli):
    write_file("predicted.txt", "a\tB-X\nb\tO\n\nc\tB-Y\n\n")
    write_file("reference.txt", "a NN B-X\nb NN I-X\n\nc NN B-Y\n")
    report = parse_rows(cli("evaluate predicted.txt reference.txt"))
    assert [row[:3] for row in report[1:]] == [
        ["all", "tag", "0.6667"],
        ["all", "span", "0.5"],
        ["X", "span", "0.0"],
        ["Y", "span", "1.0"],
    ]


def test_empty_predictions_report_a_token_mismatch(cli):
    write_file("predicted.txt", "")
    write_file("reference.txt", "a B-X\nb I-X\n")
    assert "token 1 on: [] and ['a', 'b']" in cli("evaluate predicted.txt reference.txt", status=1)


def test_label_named_all_is_rejected(cli):
    write_file("tags.conll", "a\tB-all\nb\tB-X\n")
    assert "'all'" in cli("evaluate tags.conll tags.conll", status=1)
