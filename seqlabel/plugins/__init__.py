"""The built-in plugins. They register as any other package's do, and are imported when used."""

from pathlib import Path

from seqlabel import hookimpl


def _qualify_paths(package: str, classes: dict[str, str]) -> dict[str, str]:
    return {name: f"{__name__}.{package}.{path}" for name, path in classes.items()}


@hookimpl
def seqlabel_emissions() -> dict[str, str]:
    """Return the import path of each emission, by plugin name."""
    return {
        "discrete": f"{__name__}.emissions.discrete:Discrete",
        "dna": f"{__name__}.dna.emission:DNA",
        "genes": f"{__name__}.dna.genes.emission:Genes",
        "gaussian": f"{__name__}.emissions.gaussian:Gaussian",
        "poisson": f"{__name__}.emissions.poisson:Poisson",
    }


@hookimpl
def seqlabel_decoders() -> dict[str, str]:
    """Return the import path of each decoder, by plugin name."""
    return _qualify_paths(
        "decoders",
        {
            "viterbi": "viterbi:Viterbi",
            "k-best": "viterbi:KBest",
            "posterior": "posterior:Posterior",
            "threshold": "posterior:Threshold",
            "posterior-viterbi": "posterior_viterbi:PosteriorViterbi",
        },
    ) | _qualify_paths(
        "dna",
        {
            "cpg-rule": "cpg:CpgRule",
            "cpg-masked-rule": "cpg:MaskedCpgRule",
            "genes": "genes.decoder:GeneDecoder",
        },
    )


@hookimpl
def seqlabel_trainers() -> dict[str, str]:
    """Return the import path of each trainer, by plugin name."""
    return _qualify_paths(
        "trainers",
        {
            "baum-welch": "iterative:BaumWelch",
            "viterbi": "iterative:ViterbiTraining",
            "supervised": "supervised:Supervised",
            "gibbs": "gibbs:Gibbs",
            "discriminative": "discriminative:Discriminative",
        },
    ) | _qualify_paths("dna", {"genes": "genes.trainer:GeneTrainer"})


@hookimpl
def seqlabel_readers() -> dict[str, str]:
    """Return the import path of each reader, by plugin name."""
    return _qualify_paths(
        "readers",
        {
            "fastq": "fastq:FastqReader",
            "genbank": "flat_files:GenBankReader",
            "embl": "flat_files:EmblReader",
            "2bit": "two_bit:TwoBitReader",
            "npy": "npy:NpyReader",
            "bedgraph": "bedgraph:BedGraphReader",
            "table": "table:TableReader",
            "fasta": "fasta:FastaReader",  # after the others, which may have a line that begins with >
            "symbols": "symbols:SymbolReader",
        },
    )


@hookimpl
def seqlabel_label_readers() -> dict[str, str]:
    """Return the import path of each label reader, by plugin name."""
    return _qualify_paths(
        "readers",
        {
            "genbank": "flat_files:GenBankFeatureReader",
            "embl": "flat_files:EmblFeatureReader",
            "gff": "gff:GffReader",
            "bed": "bed:BedReader",
        },
    )


@hookimpl
def seqlabel_writers() -> dict[str, str]:
    """Return the import path of each writer, by plugin name."""
    return _qualify_paths(
        "writers",
        {
            "bed": "bed:BedWriter",
            "gff3": "gff3:Gff3Writer",
            "genbank": "genbank:GenBankWriter",
            "summary": "summary:SummaryWriter",
            "bedgraph": "tracks:BedGraphWriter",
            "bigwig": "tracks:BigWigWriter",
            "fasta": "fasta:SpanFastaWriter",
            "masked": "fasta:MaskedFastaWriter",
        },
    )


@hookimpl
def seqlabel_measures() -> dict[str, str]:
    """Return the import path of each measure, by plugin name."""
    functions = {
        "length": "compute_lengths",
        "cpg_count": "count_cpgs",
        "gc_share": "compute_gc_content",
        "obs_exp": "compute_cpg_ratio",
    }
    return {name: f"{__name__}.dna.measures:{function}" for name, function in functions.items()}


@hookimpl
def seqlabel_models() -> dict[str, Path]:
    """Return the file of each bundled model, by name."""
    files = sorted(Path(__file__).with_name("models").iterdir())
    return {file.stem: file for file in files if file.suffix in (".toml", ".npz")}


@hookimpl
def seqlabel_job_options() -> dict[str, str]:
    """Return the import path of each DNA option, by job key."""
    return {
        "mask_lowercase": f"{__name__}.dna.options:MaskLowercaseOption",
        "genetic_code": f"{__name__}.dna.options:GeneticCodeOption",
        "both_strands": f"{__name__}.dna.options:BothStrandsOption",
    }


@hookimpl
def seqlabel_evaluators() -> dict[str, str]:
    """Return the import path of each evaluator, by unit."""
    return {
        "spans": f"{__name__}.evaluators:SpanEvaluator",
        "genes": f"{__name__}.dna.genes.evaluator:GeneEvaluator",
    }


@hookimpl
def seqlabel_plot_panels() -> dict[str, str]:
    """Return the import path of each plot panel, by plugin name."""
    return {"gc-content": f"{__name__}.dna.plot:GcContentPanel"}
