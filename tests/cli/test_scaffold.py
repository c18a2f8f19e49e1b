"""The files that `seqlabel new` generates."""

import tomllib
from pathlib import Path

from support import HUMAN
from support.commands import install_plugin_package, run_module


def test_generated_job_model_and_plugin_run_unmodified(cli):
    for kind in "job", "model", "plugin":
        cli(f"new {kind} my-{kind}")
        assert "exists" in cli(f"new {kind} my-{kind}", status=1)
    assert "CpG_island\tposition" in cli("run my-job.toml")
    assert "gc_rich" in cli("label -m my-model.toml", HUMAN)
    project = tomllib.loads(Path("my-plugin/pyproject.toml").read_text())["project"]
    [module] = project["entry-points"]["seqlabel"].values()
    install_plugin_package("my-plugin", "my-plugin", module)
    assert "mean waiting time" in run_module("my-plugin", "seqlabel", "plugins", "my-plugin").stdout
    assert run_module("my-plugin", "pytest", "my-plugin").returncode == 0
