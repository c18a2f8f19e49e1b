"""Incremental runs, provenance, and resuming after a process is killed."""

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
from support.commands import TIMEOUT_SECONDS, wait_until

import seqlabel

# If the file `armed` exists, the measure blocks once on g2.fa and writes its pid to `blocked`.
BLOCKING_PLUGIN = """
import os, pathlib, time, seqlabel

def block_once(observations, starts, ends):
    directory = pathlib.Path(__file__).parent
    if len(observations) == 30_002 and (directory / "armed").exists():
        (directory / "armed").write_text(str(os.getpid()))
        (directory / "armed").rename(directory / "blocked")
        time.sleep(120)
    return ends - starts

@seqlabel.hookimpl
def seqlabel_measures():
    return {"block": block_once}
"""

PIPELINE = """
plugins = "blocking.py"
inputs = "*.fa"
model = "out/trained.npz"

[[step]]
name = "fit"
command = "train"
model = "start.toml"
max_iter = 2
output = "out/trained.npz"

[[step]]
command = "label"
output = "out/{name}.bed"

[[step]]
command = "label"
output = "out/all.gff3"
"""


@pytest.fixture
def expected_outputs(cli, human):
    """Write and run a three-step job, and return its outputs."""
    for index in range(4):
        write_file(f"g{index}.fa", f">r{index}\n{human[index * 40_000 :][: 30_000 + index]}\n")
    seqlabel.load("cpg-durbin").save("start.toml")
    write_file("start.toml", Path("start.toml").read_text() + '[spans]\nmeasures = ["block"]\n')
    write_file("blocking.py", BLOCKING_PLUGIN)
    write_file("pipeline.toml", PIPELINE)
    cli("run pipeline.toml")
    return read_outputs()


def read_outputs():
    return {
        path.name: path.read_bytes()
        for path in Path("out").iterdir()
        if path.suffix in (".bed", ".gff3", ".npz")
    }


def rerun_job(cli, *flags):
    """Run the job again, and return the names of the outputs that it wrote."""
    with ExitStack() as stack:
        # Keeping the files open prevents the reuse of their inodes.
        streams = {
            name: stack.enter_context(Path("out", name).open("rb")) for name in read_outputs()
        }
        inodes = {name: os.fstat(stream.fileno()).st_ino for name, stream in streams.items()}
        cli("run pipeline.toml", *flags)
        return sorted(
            name for name in read_outputs() if Path("out", name).stat().st_ino != inodes.get(name)
        )


def start_module(stack, *arguments):
    process = stack.enter_context(
        subprocess.Popen([sys.executable, "-m", *arguments], stderr=subprocess.DEVNULL)
    )
    stack.callback(process.kill)
    return process


def test_only_stale_outputs_are_recomputed(cli, expected_outputs):
    assert len(expected_outputs) == 6
    assert rerun_job(cli, "--set threads=1") == []
    write_file("out/g1.bed", "edited")
    Path("out/g2.bed").unlink()
    assert rerun_job(cli) == ["g1.bed", "g2.bed"]
    assert read_outputs() == expected_outputs
    assert rerun_job(cli, "--set 3.min_length=500") == ["all.gff3"]
    assert rerun_job(cli, "--set fit.trainer.pseudocount=9") == sorted(expected_outputs)
    cli("run pipeline.toml")
    write_file("g3.fa", Path("g3.fa").read_text().replace("r3", "r9"))
    assert rerun_job(cli) == ["all.gff3", "g3.bed", "trained.npz"]


@pytest.mark.usefixtures("expected_outputs")
def test_provenance_log_records_options_model_and_versions():
    train_entry, label_entry, *_ = map(
        json.loads, Path("out/pipeline.record.jsonl").read_text().splitlines()
    )
    assert (train_entry["trainer"]["seed"], train_entry["options"]["max_iter"]) == (0, 2)
    assert label_entry["model"] == [train_entry["outputs"]["trained.npz"]]
    assert {"seqlabel", "numba"} <= train_entry["versions"].keys()


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_killed_job_resumes(cli, expected_outputs, signal_number):
    shutil.rmtree("out")
    write_file("armed", "")
    with ExitStack() as stack:
        process = start_module(stack, "seqlabel", "run", "pipeline.toml")
        wait_until(Path("blocked").exists)
        process.send_signal(signal_number)
        assert process.wait(TIMEOUT_SECONDS) == -signal_number
    assert sorted(read_outputs()) == ["g0.bed", "g1.bed", "trained.npz"]
    assert signal_number == signal.SIGKILL or len(list(Path("out").iterdir())) == 4
    assert rerun_job(cli) == ["all.gff3", "g2.bed", "g3.bed"]
    assert read_outputs() == expected_outputs


def test_dask_outputs_are_identical_after_a_worker_is_killed(expected_outputs):
    shutil.rmtree("out")
    write_file("armed", "")
    local_options = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "scheduler.json",
    )
    with ExitStack() as stack:
        start_module(stack, "distributed.cli.dask_scheduler", "--port", "0", *local_options)
        wait_until(
            lambda: (
                Path("scheduler.json").exists() and Path("scheduler.json").read_text().endswith("}")
            )
        )
        address = json.loads(Path("scheduler.json").read_text())["address"]
        workers = [
            start_module(
                stack,
                "distributed.cli.dask_worker",
                "--no-nanny",
                "--nthreads",
                "1",
                *local_options,
            )
            for _ in range(2)
        ]
        client = start_module(
            stack, "seqlabel", "run", "pipeline.toml", "--set", f"scheduler={address}"
        )
        wait_until(lambda: Path("blocked").exists() or client.poll() is not None)
        blocked_pid = int(Path("blocked").read_text())
        assert blocked_pid in [worker.pid for worker in workers]
        os.kill(blocked_pid, signal.SIGKILL)
        assert client.wait(TIMEOUT_SECONDS) == 0
    assert read_outputs() == expected_outputs
