"""Output names, table cells and provenance."""

import os
from pathlib import Path

import pytest
from support import parse_rows, write_file
from support.island_files import (
    MEASURE_PLUGIN,
    add_measure,
    create_inputs,
    run_process,
)


@pytest.fixture(autouse=True)
def create_island_inputs(cli):
    create_inputs()


def test_a_label_with_a_tab_stays_in_its_cell(cli):
    write_file("in.gff", "a\t.\t=x%09=1\t1\t9\t.\t+\t.\t.\n")
    assert parse_rows(cli("evaluate in.gff in.gff"))[1][:2] == ["'=x =1", "position"]


def test_sample_labels_are_not_written_under_another_format_suffix(cli):
    assert "writes BED" in cli("sample -m gc.toml --length 9 --labels out.gff3", status=1)


def test_each_link_to_an_input_gets_an_output(cli):
    Path("link.fa").symlink_to("g.fa")
    cli("label -m gc.toml g.fa link.fa -o {name}.bed")
    assert Path("g.bed").read_text() == Path("link.bed").read_text() != ""


@pytest.mark.parametrize("installed", [True, False])
def test_editing_plugin_code_invalidates_outputs(installed):
    Path("site/scaled-1.0.dist-info").mkdir(parents=True)
    write_file(
        "site/scaled.py", MEASURE_PLUGIN.format(header="from factor import FACTOR", name="scaled")
    )
    job = 'command = "label"\nmodel = "gc.toml"\ninputs = "g.fa"\noutput = "out.bed"\n'
    if installed:
        write_file("site/scaled-1.0.dist-info/METADATA", "Name: scaled\nVersion: 1.0\n")
        write_file("site/scaled-1.0.dist-info/entry_points.txt", "[seqlabel]\nscaled = scaled\n")
    write_file("job.toml", job if installed else job + 'plugins = "site/scaled.py"\n')
    add_measure("scaled")
    search_path = os.pathsep.join([str(Path("site").absolute()), os.getenv("PYTHONPATH", "")])
    for factor in 1, 10:
        write_file("site/factor.py", f"FACTOR = {factor}\n")
        process = run_process("run job.toml", env=os.environ | {"PYTHONPATH": search_path})
        assert process.returncode == 0, process.stderr
        assert parse_rows(Path("out.bed").read_text())[0][-1] == str(300 * factor)
