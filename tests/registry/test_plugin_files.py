"""Plugins that `--plugin FILE` loads."""

from pathlib import Path

import pytest
from support import HUMAN, write_file


def test_plugin_file_is_loaded_and_its_errors_are_located(cli):
    write_file(
        "custom.py",
        "import seqlabel\n@seqlabel.hookimpl\ndef seqlabel_measures():\n    return {'start': lambda x, starts, ends: starts}\n",
    )
    write_file(
        "m.toml",
        'states = ["b", "i"]\nbackground = "b"\nemission = "dna"\ndecoder = "cpg-rule"\nspans.measures = ["start"]',
    )
    assert "unknown measure 'start'" in cli("label -m m.toml", HUMAN, status=1)
    first_row = cli("label -m m.toml --plugin custom.py", HUMAN).split("\n")[0].split()
    assert first_row[1] == first_row[-1]
    write_file("custom.py", Path("custom.py").read_text().replace("measures", "measure"))
    assert "did you mean 'seqlabel_measures'" in cli(
        "label -m cpg --plugin custom.py", HUMAN, status=1
    )
    write_file("custom.py", "\nimport missing_library")
    assert "custom.py: line 2: ModuleNotFoundError" in cli(
        "label -m cpg --plugin custom.py", HUMAN, status=1
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "return {'x': object}",
            "the decoder 'x' of custom.py is not a subclass of seqlabel.Decoder",
        ),
        ("return {'x': seqlabel.Decoder()}", "is not a subclass"),
        ("return {1: seqlabel.Decoder}", "must return a dict from names to classes"),
        ("return {}['x']", "custom.py: KeyError: 'x'"),
        ("pass\nraise SystemExit(0)", "custom.py: line 5: SystemExit"),
    ],
)
def test_invalid_plugin_file_is_rejected(cli, body, message):
    write_file(
        "custom.py", f"import seqlabel\n@seqlabel.hookimpl\ndef seqlabel_decoders():\n    {body}"
    )
    assert message in cli("label -m cpg-durbin --plugin custom.py --decoder x", HUMAN, status=1)
