"""A write error or a signal leaves no partial output."""

import resource
import signal
import subprocess
import sys
from pathlib import Path

from support import HUMAN, write_file
from support.commands import TIMEOUT_SECONDS

LABEL_ARGV = [sys.executable, "-Bm", "seqlabel", "label", "-m", "cpg-ucsc", HUMAN]


def test_write_error_preserves_the_existing_output(cli):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    write_file("out.bed", "previous content")
    result = subprocess.run(
        [*LABEL_ARGV, "-o", "out.bed"],
        preexec_fn=limit_file_size,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stderr) == (
        1,
        "seqlabel: out.bed: cannot write: File too large\n",
    )
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [
        ("out.bed", "previous content")
    ]


# The measure swallows KeyboardInterrupt, as LLVM does, then joins a busy thread, as the engine does.
UNINTERRUPTIBLE_PLUGIN = """
import concurrent.futures, time, seqlabel

def block(observations, starts, ends):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        future = pool.submit(time.sleep, 600)
        try:
            print("busy", flush=True)
            future.result()
        except KeyboardInterrupt:
            future.result()

@seqlabel.hookimpl
def seqlabel_measures():
    return {"block": block}
"""


def test_sigterm_stops_uninterruptible_work(cli):
    write_file("blocking.py", UNINTERRUPTIBLE_PLUGIN)
    write_file(
        "m.toml",
        'states = ["b", "i"]\nbackground = "b"\nemission = "dna"\ndecoder = "cpg-rule"\nspans.measures = ["block"]',
    )
    command = [*LABEL_ARGV, "-m", "m.toml", "--plugin", "blocking.py", "-o", "out.bed"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"busy\n"
            process.terminate()
            assert (process.wait(TIMEOUT_SECONDS), process.stderr.read()) == (
                -signal.SIGTERM,
                b"seqlabel: stopped\n",
            )
        finally:
            process.kill()
    assert sorted(map(str, Path().iterdir())) == ["blocking.py", "m.toml"]
