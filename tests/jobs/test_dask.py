"""Dask workers are validated, and stop with their client. Every process listens on 127.0.0.1."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import write_file
from support.commands import TIMEOUT_SECONDS, install_plugin_package, wait_until

import seqlabel

LOCAL_OPTIONS = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file scheduler.json"

BLOCKING_PLUGIN = """
import pathlib, time, seqlabel
from seqlabel.toolkit import track_progress

def block(observations, starts, ends):
    pathlib.Path("started").touch()
    try:
        for _ in {steps}:
            if pathlib.Path("released").exists():
                break
            time.sleep(0.05)
    finally:
        pathlib.Path("finished").touch()
    return ends - starts

@seqlabel.hookimpl
def seqlabel_measures():
    return {{"block": block}}
"""


class Cluster:
    """A scheduler, with workers and clients that log to files and are killed after the test."""

    def __init__(self, stack):
        self.stack = stack
        self.start_process("scheduler", f"distributed.cli.dask_scheduler --port 0 {LOCAL_OPTIONS}")
        path = Path("scheduler.json")
        wait_until(lambda: path.exists() and path.read_text().endswith("}"))
        self.address = json.loads(path.read_text())["address"]

    def start_process(self, name, arguments):
        """Run a module, with the directory `name` first on its module search path."""
        search_path = os.pathsep.join([str(Path(name).absolute()), os.getenv("PYTHONPATH", "")])
        with Path(f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", *arguments.split()],
                stderr=log,
                env=os.environ | {"PYTHONPATH": search_path},
            )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start_worker(self):
        arguments = f"distributed.cli.dask_worker --no-nanny --nthreads 1 {LOCAL_OPTIONS}"
        self.start_process("worker", arguments)
        wait_until(lambda: "Registered to" in Path("worker.log").read_text())

    def start_client(self, options="-m cpg-durbin", suffixes=("bed",)):
        outputs = " ".join(f"-o out/{{name}}.{suffix}" for suffix in suffixes)
        arguments = f"seqlabel label a.fa b.fa {outputs} --scheduler {self.address}"
        return self.start_process("client", f"{arguments} {options}")


@pytest.fixture
def cluster(cli):
    for name in "ab":
        write_file(f"{name}.fa", f">{name}\n{'AT' * 150}{'CG' * 150}\n")
    for name in "out", "worker", "client":
        Path(name).mkdir()
    with ExitStack() as stack:
        yield Cluster(stack)


def install_plugin(directory, version, code=""):
    hook = "@seqlabel.hookimpl\ndef seqlabel_measures():\n    return {'size': len}\n"
    install_plugin_package(
        directory, "extension", "extension", f"import seqlabel\n{hook}{code}", version
    )


def assert_rejected(client, expected_message):
    assert client.wait(TIMEOUT_SECONDS) == 1
    log = Path("client.log").read_text()
    assert expected_message in log
    assert "Traceback" not in log
    assert not list(Path("out").iterdir())


@pytest.mark.parametrize("joins_late", [False, True])
def test_worker_with_another_checkout_of_the_same_version(cluster, joins_late):
    shutil.copytree(Path(seqlabel.__file__).parent, "worker/seqlabel")
    with Path("worker/seqlabel/errors.py").open("a") as source:
        source.write("EDITED = True\n")
    if not joins_late:
        cluster.start_worker()
    client = cluster.start_client()
    if joins_late:
        wait_until(lambda: "waiting for a worker" in Path("client.log").read_text())
        cluster.start_worker()
    assert_rejected(client, "the source hash of seqlabel")


@pytest.mark.parametrize("joins_late", [False, True])
def test_worker_that_cannot_import_seqlabel(cluster, joins_late):
    write_file("worker/seqlabel.py", "raise ImportError('not installed')\n")
    if not joins_late:
        cluster.start_worker()
    client = cluster.start_client()
    if joins_late:
        wait_until(lambda: "waiting for a worker" in Path("client.log").read_text())
        cluster.start_worker()
    assert_rejected(client, "cannot import")


@pytest.mark.parametrize(
    ("version", "code", "expected_message"),
    [
        ("2.0", "", "the version of extension is 2.0 on the worker and 1.0 on the client"),
        ("1.0", "raise ImportError('no library')", "no library"),
    ],
)
def test_worker_with_a_mismatched_plugin(cluster, version, code, expected_message):
    install_plugin("client", "1.0")
    install_plugin("worker", version, code)
    cluster.start_worker()
    assert_rejected(cluster.start_client(), expected_message)


@pytest.mark.parametrize("reports_progress", [False, True])
def test_no_output_appears_after_sigterm(cluster, reports_progress):
    steps = 'track_progress("blocking", range(9999), 9999)' if reports_progress else "range(9999)"
    write_file("blocking.py", BLOCKING_PLUGIN.format(steps=steps))
    seqlabel.load("cpg-durbin").save("m.toml")
    write_file("m.toml", Path("m.toml").read_text() + '[spans]\nmeasures = ["block"]\n')
    cluster.start_worker()
    client = cluster.start_client("-m m.toml --plugin blocking.py")
    wait_until(Path("started").exists)
    client.terminate()
    assert client.wait(TIMEOUT_SECONDS) == -signal.SIGTERM
    assert not list(Path("out").iterdir())
    if not reports_progress:  # such a task cannot be aborted, so it runs to its end
        Path("released").touch()
    wait_until(Path("finished").exists)
    # The worker has one thread, so this job starts after the stopped one has ended.
    assert cluster.start_client(suffixes=["gff3", "tsv"]).wait(TIMEOUT_SECONDS) == 0
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "a.gff3",
        "a.tsv",
        "b.gff3",
        "b.tsv",
    ]
