"""The example job files, run on synthetic data."""

import json
import tomllib
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord
from support import ROOT, parse_rows, write_file

import seqlabel

JOB_FILES = [
    path
    for directory in ("configs", "recipes")
    for path in (ROOT / directory).glob("*.toml")
    if "." not in path.stem
]


def run_config(cli, name, *flags):
    return cli(
        "run", ROOT / f"configs/{name}.toml", "--set folders.data=. --set folders.out=out", *flags
    )


def get_position_f1(cli, predicted, reference, label):
    return json.loads(cli("evaluate --json", predicted, reference))[label]["position"]["f1"]


def test_every_config_has_a_test():
    assert {path.stem for path in JOB_FILES if path.parent.name == "configs"} == {
        "genes",
        "membrane",
        "composition",
        "copy-number",
    }


def test_schema_accepts_the_examples_and_rejects_invalid_jobs(cli):
    schema = json.loads(cli("schema"))
    for path in JOB_FILES:
        jsonschema.validate(tomllib.loads(path.read_text()), schema)
    for invalid_job in {"min_lenght": 1}, {"step": [{"command": "label", "min_length": -1}]}:
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(invalid_job, schema)


def test_genes_config(cli):
    untrained = seqlabel.load(ROOT / "configs/genes.model.toml")
    rng = np.random.default_rng(0)
    true_model = untrained.replace(emission=seqlabel.DNA(rng.dirichlet(np.ones(4) * 2, 19)))
    sequence, path = true_model.sample(100_000, 0)
    spans = true_model.label_map.merge_runs(
        [true_model.label_map.find_runs(range(len(sequence)), path)], np.array([0, len(sequence)])
    )
    features = [
        SeqFeature(SimpleLocation(span.start, span.end, int(span.strand + "1")), "CDS")
        for span in spans.to_objects(true_model.label_map.names)
        if span.strand
    ]
    write_file(
        "ecoli_K12_MG1655.gbk.gz",
        SeqRecord(
            Seq(sequence), "x", "x", features=features, annotations={"molecule_type": "DNA"}
        ).format("genbank"),
    )
    regions = (
        "--set region=x:70001-100000 --set train.region=x:1-70000 --set train.both_strands=false"
    )
    assert float(parse_rows(run_config(cli, "genes", regions))[1][4]) > 0.9


def test_membrane_config(cli):
    untrained = seqlabel.load(ROOT / "configs/membrane.model.toml")
    weights = np.array(
        [np.repeat([4, 1] if label == "M" else [1, 4], 10) for label in untrained.labels]
    )
    true_model = untrained.replace(
        emission=untrained.emission.with_weights(weights, None), start={"in_loop": 1}
    )
    true_model.save("true.toml")
    cli(
        "sample -m true.toml --length 400 --count 20 --seed 0 -o set160.fa.gz --labels set160.labels.bed"
    )
    run_config(cli, "membrane")
    assert get_position_f1(cli, "out/helices.bed", "set160.labels.bed", "M") > 0.85


def test_composition_config(cli):
    true_model = seqlabel.load(ROOT / "configs/composition.model.toml").replace(
        emission=seqlabel.DNA([[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]])
    )
    true_model.save("true.toml")
    cli("sample -m true.toml --length 60000 --seed 0 -o phage_lambda.fa.gz")
    run_config(cli, "composition")
    actual = seqlabel.load("out/composition.model.toml").emission.probabilities[:, 0, 0]
    np.testing.assert_allclose(sorted(actual), [0.2, 0.3], atol=0.015)
    assert Path("out/segments.png").exists()


def test_copy_number_config(cli):
    cli(
        "sample --length 300000 --seed 0 -o x.bedgraph --labels true.bed -m",
        ROOT / "configs/copy-number.model.toml",
    )
    run_config(cli, "copy-number")
    assert get_position_f1(cli, "out/x.copies.bed", "true.bed", "copies_3") > 0.95
