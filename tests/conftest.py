"""Fixtures for all tests."""

import pytest
from support import HUMAN, ROOT

import seqlabel
from seqlabel.cli.main import run
from seqlabel.registry.scripts import unload_scripts


@pytest.fixture
def three():
    """The three-state model of the docs."""
    return seqlabel.load(ROOT / "configs" / "three-states.model.toml")


@pytest.fixture(scope="session")
def human():
    """The letters of the example sequence."""
    [record] = seqlabel.read(HUMAN)
    return record.sequence.decode()


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run a command in an empty directory. Returns its output or, if it must fail, its message."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, status=0):
        capfd.readouterr()
        words = [w for a in arguments for w in (a.split() if isinstance(a, str) else [str(a)])]
        actual_status = run(words)
        unload_scripts()  # as the end of a process would
        stdout, stderr = capfd.readouterr()
        assert actual_status == status, stderr
        if status:
            assert not stdout
            assert len(stderr.splitlines()) == 1
        return stderr if status else stdout

    return run_command
