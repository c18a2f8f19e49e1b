"""Third-party job options, evaluators and plot panels, and the logging flags."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from seqlabel.cli.main import run

MODEL = "cpg"
PLUGIN = '''
from dataclasses import replace
from pathlib import Path

import seqlabel
from seqlabel.toolkit import Agreement

class PrefixOption(seqlabel.JobOption):
    """A file with a prefix for record ids."""
    value_type = str | None
    default = None
    path_role = "in"

    def transform_records(self, records):
        prefix = Path(self.value).read_text()
        return [replace(record, id=prefix + record.id) for record in records]

class ByteEvaluator(seqlabel.Evaluator):
    @classmethod
    def recognises(cls, head):
        return head.startswith(b"BYTES")

    def compare_files(self, predicted, reference):
        return {"all": {"byte": Agreement(4, 2, 1)}}

class MarkerPanel(seqlabel.PlotPanel):
    def draw_record(self, axes, hmm, record, bin_bounds):
        axes.set_gid(f"marker-{bin_bounds[-1]}")

@seqlabel.hookimpl
def seqlabel_job_options():
    return {"id_prefix": PrefixOption}

@seqlabel.hookimpl
def seqlabel_evaluators():
    return {"bytes": ByteEvaluator}

@seqlabel.hookimpl
def seqlabel_plot_panels():
    return {"marker": MarkerPanel}
'''


@pytest.fixture(autouse=True)
def input_files(cli):
    Path("extra.py").write_text(PLUGIN)
    Path("prefix.txt").write_text("new_")
    Path("a.fa").write_text(">a\nACGTACGTAC\n")


@pytest.mark.parametrize("option", ["--id-prefix prefix.txt", "--set id_prefix=prefix.txt"])
def test_job_option_transforms_records(cli, option):
    assert "\nnew_a\t10\t" in cli("score a.fa --plugin extra.py -m", MODEL, option)


def test_job_option_file_is_a_dependency_of_the_job(cli):
    Path("job.toml").write_text(
        f"command = 'score'\nmodel = '{MODEL}'\ninputs = 'a.fa'\noutput = 'out.tsv'\n"
        "plugins = 'extra.py'\nid_prefix = 'prefix.txt'\n"
    )
    cli("run job.toml")
    assert "prefix.txt" in json.loads(Path("job.record.jsonl").read_text())["inputs"]
    assert "new_a" in Path("out.tsv").read_text()


def test_evaluator_is_detected_from_content(cli):
    Path("a.txt").write_text("BYTES and words\n")
    metrics = json.loads(cli("evaluate a.txt a.txt --json --plugin extra.py"))
    assert metrics["all"]["byte"]["precision"] == 0.25


def test_column_options_apply_to_an_ambiguous_predicted_file(cli):
    Path("a.txt").write_text("Ann\tB-PER\tO\nsaw\tO\tO\nRome\tB-LOC\tB-ORG\n\n" * 5)
    metrics = json.loads(cli("evaluate a.txt a.txt --json --unit tags --tag-column 2"))
    assert metrics["all"]["tag"]["f1"] == 1


def test_plot_panel_is_drawn(cli):
    pytest.importorskip("matplotlib")
    cli("plot a.fa -o a.svg --plugin extra.py -m", MODEL)
    assert 'id="marker-10"' in Path("a.svg").read_text()


def test_quiet_reports_only_errors(capfd):
    assert run(["new", "job", "first", "--quiet"]) == 0
    assert capfd.readouterr().err == ""
    assert run(["new", "job", "first", "--quiet"]) == 1
    assert "first.toml exists" in capfd.readouterr().err
    assert run(["new", "job", "second"]) == 0
    assert "wrote second.toml" in capfd.readouterr().err


def test_debug_reports_the_traceback_with_its_cause(capfd):
    assert run(["score", "missing.fa", "-m", MODEL, "--debug"]) == 1
    stderr = capfd.readouterr().err
    assert "running score" in stderr
    assert "FileNotFoundError" in stderr


def test_help_lists_plugin_flags_without_importing_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "seqlabel", "label", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--mask-lowercase" in process.stdout
    assert "numpy" not in process.stderr
