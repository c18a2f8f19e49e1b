"""Constants and helpers for the tests of commands, jobs and subprocesses."""

import os
import subprocess
import sys
import time
from pathlib import Path

from support import write_file

ISLAND = "CG" * 150 + "TATA" * 200
"""1,100 bases with a CpG island at 0:300."""
LABEL_COMMAND = "label -m cpg-durbin"
TIMEOUT_SECONDS = 90


def wait_until(condition):
    """Poll until `condition()` is true. Fail after `TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"timed out after {TIMEOUT_SECONDS} s"
        time.sleep(0.05)


def install_plugin_package(directory, package, module, source=None, version="1.0"):
    """Write the metadata of a package with one entry point and, given `source`, its module."""
    metadata = Path(directory, f"{package}-{version}.dist-info")
    metadata.mkdir()
    write_file(
        metadata / "METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n"
    )
    write_file(metadata / "entry_points.txt", f"[seqlabel]\n{package} = {module}\n")
    if source:
        write_file(Path(directory, f"{module}.py"), source)


def run_module(directory, *arguments):
    """Run `python -m` with `directory` as PYTHONPATH."""
    environment = os.environ | {"PYTHONPATH": str(directory)}
    return subprocess.run(
        [sys.executable, "-m", *map(str, arguments)],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
