"""A small island model, its input, and helpers to run them."""

import subprocess
import sys
from pathlib import Path

import seqlabel
from support import write_file

SEQUENCE = "AT" * 150 + "CG" * 150 + "AT" * 150


MEASURE_PLUGIN = """
import seqlabel
{header}

def measure(observations, starts, ends):
    return (ends - starts) * FACTOR

@seqlabel.hookimpl
def seqlabel_measures():
    return {{"{name}": measure}}
"""


def save_island_model(path, label="island"):
    """Save a two-state model of GC-rich islands with `label` to `path`."""
    emission = seqlabel.DNA([[0.35, 0.15, 0.15, 0.35], [0.1, 0.4, 0.4, 0.1]])
    transitions = [[0.99, 0.01], [0.01, 0.99]]
    model = seqlabel.HMM([0.5, 0.5], transitions, emission, states=["bg", label], background=["bg"])
    model.save(path)


def run_process(arguments, **options):
    """Run seqlabel with `arguments` in a subprocess, and return the completed process."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(
        [sys.executable, "-m", "seqlabel", *arguments.split()], check=False, **options
    )


def add_measure(name):
    """Add the measure `name` to gc.toml."""
    write_file("gc.toml", Path("gc.toml").read_text() + f'[spans]\nmeasures = ["{name}"]\n')


def create_inputs():
    """Write gc.toml and g.fa to the working directory."""
    save_island_model("gc.toml")
    write_file("g.fa", f">chr1\n{SEQUENCE}\n")
