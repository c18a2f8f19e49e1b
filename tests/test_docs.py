"""Run the examples in the docs: write each block that has a title, and replay each session."""

import doctest
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, write_file

from seqlabel.cli.main import run
from seqlabel.registry.manager import get_registry
from seqlabel.registry.scripts import unload_scripts

CODE_BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE_PAGES = [page for page in PAGES if re.search("```(pycon|console)", page.read_text("utf-8"))]


def run_command(command, capfd):
    """Return what a terminal shows for `seqlabel ...` or `head -N FILE`."""
    program, *arguments = shlex.split(command)
    if program == "head":
        lines = Path(arguments[1]).read_text("utf-8").splitlines(keepends=True)
        return "".join(lines[: -int(arguments[0])])
    capfd.readouterr()
    status = run(arguments)
    unload_scripts()
    stdout, stderr = capfd.readouterr()
    assert status == 0, stderr
    return stderr + stdout


def check_output_file(command, later_text):
    """A command's output file must be a picture, or be read by a later example."""
    if match := re.search(r" -o (\S+)", command):
        if match[1].endswith(".png"):
            assert Path(match[1]).read_bytes().startswith(b"\x89PNG")
        else:
            assert match[1] in later_text, f"nothing checks the output of: {command}"


@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=lambda page: page.stem)
def test_examples_give_the_output_shown(page, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    blocks = CODE_BLOCK.findall(page.read_text("utf-8"))
    variables = {}
    with np.printoptions():
        for index, (language, title, text) in enumerate(blocks):
            if title:
                write_file(title, text)
            elif language == "pycon":
                session = doctest.DocTestParser().get_doctest(text, variables, page.name, None, 0)
                assert not doctest.DocTestRunner().run(session, clear_globs=False).failed
                variables = session.globs
            elif language == "console":
                later_blocks = "".join(block[2] for block in blocks[index + 1 :])
                for match in COMMAND.finditer(text):
                    command, expected = match.groups()
                    actual = run_command(command, capfd)
                    is_match = doctest.OutputChecker().check_output(
                        expected, actual, doctest.ELLIPSIS
                    )
                    assert is_match, f"$ {command}\n{actual}"
                    check_output_file(command, text[match.end() :] + later_blocks)
    get_registry().unregister_plugin("waiting")
    sys.modules.pop("waiting", None)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "](" in p.read_text("utf-8")], ids=lambda page: page.stem
)
def test_links_have_targets(page):
    for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
