"""Property tests of `seqlabel run` on generated, edited and corrupted job files."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from support import write_file
from support.fuzzing import NEUTRAL_EDITS, SEEDED, check_corruptions

import seqlabel
from seqlabel.cli.main import run


def test_generated_file_is_equivalent_to_flags_before_and_after_neutral_edits(cli):
    @settings(SEEDED, max_examples=10)
    @given(st.integers(1, 200), st.integers(1, 3), st.integers(0, 2**31))
    def check_job(length, count, seed):
        cli(f"sample -m cpg-durbin --length {length} --count {count} --seed {seed} -o sample.fa")
        expected = Path("sample.fa").read_text()
        assert [len(record.sequence) for record in seqlabel.read("sample.fa")] == [length] * count
        text = (
            f'model = "cpg-durbin"\nseed = {seed}\n[[step]]\ncommand = "sample"\n'
            f'length = {length}\ncount = {count}\noutput = "sample.fa"\n'
        )
        for content in text, *(edit(text) for edit in NEUTRAL_EDITS.values()):
            Path("sample.fa").unlink()
            cli("run", write_file("job.toml", content))
            assert Path("sample.fa").read_text() == expected

    check_job()


def test_corrupted_file_is_rejected_or_passes_validation(cli, capfd):
    def is_accepted(content):
        write_file("job.toml", content)
        status = run(["run", "--check", "job.toml"])
        message = capfd.readouterr().err
        assert status in (0, 1)
        assert "job.toml" in message
        assert list(Path().iterdir()) == [Path("job.toml")]
        return status == 0

    cli("new job job")
    check_corruptions(Path("job.toml").read_bytes(), is_accepted)
