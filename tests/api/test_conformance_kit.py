"""seqlabel.testing accepts every built-in plugin and rejects defective ones."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from support.example_models import NUMERIC_EMISSIONS
from support.genomes import simulate_genome
from support.two_bit import encode_two_bit

import seqlabel
from seqlabel import HMM, Record, SeqlabelError, testing
from seqlabel.plugins.text.segmentation.encoding import encode_segmentation
from seqlabel.registry.manager import get_registry

SEGMENTED_RECORDS = [
    Record("", text, path=tags)
    for text, tags in map(encode_segmentation, [["我们", "学习"], ["好", "学生"]])
]

TAGGED_RECORDS = [Record("", ["Ann", "ran", "home"] * 3, path=["B-X", "O", "O"] * 3)]

SEQ_RECORD = SeqRecord(
    Seq("ACGT" * 30),
    "A1",
    "A1",
    "x",
    annotations={"molecule_type": "DNA"},
    letter_annotations={"phred_quality": [9] * 120},
)

SAMPLE_FILES = {
    file_format: SEQ_RECORD.format(file_format).encode()
    for file_format in ("fasta", "fastq", "genbank", "embl")
} | {
    "2bit": encode_two_bit(b"A1", SEQ_RECORD.seq),
    "npy": b"\x93NUMPY\x01\x00\x38\x00{'descr': '|u1', 'fortran_order': False, 'shape': (3,)}\n123",
    "bedgraph": b"a\t0\t10\t1.5\na\t10\t20\t3\n",
    "table": b"x,y\n1,2\n3,\n",
    "symbols": b"a b\nc d\n",
    "text": "我们\n学习\n".encode(),
    "columns": b"a\tO\nb\tB-X\n\nc\tO\n",
}


def list_builtin_names(kind):
    return [
        entry.name for entry in get_registry().list_entries(kind) if entry.package == "seqlabel"
    ]


@pytest.mark.parametrize("name", sorted(set(list_builtin_names("emission")) - {"genes"}))
def test_built_in_emissions_conform(name, three):
    """The gene model has no scores by position, so only its decoder and trainer have a contract."""
    texts = ["我们学习 3.5% 好学生" * 90, "好"]
    examples = {
        "discrete": lambda: [(three, None)],
        "dna": lambda: [(seqlabel.load("cpg").replace(trainer="baum-welch"), None)],
        "gaussian": lambda: [
            (NUMERIC_EMISSIONS[key], None) for key in ("univariate", "diagonal", "full")
        ],
        "poisson": lambda: [
            (NUMERIC_EMISSIONS[key], None) for key in ("poisson", "bivariate poisson")
        ],
        "characters": lambda: [(seqlabel.load("bmes").fit(SEGMENTED_RECORDS), texts)],
        "character-frequencies": lambda: [
            (seqlabel.load("bmes-plain").fit(SEGMENTED_RECORDS), texts)
        ],
        "tokens": lambda: [
            (seqlabel.load("tagger").fit(TAGGED_RECORDS), ["Bob ran home " * 400, "ran"])
        ],
    }
    for emission, sequences in examples[name]():
        testing.check_emission(emission, sequences)


@pytest.mark.parametrize("name", list_builtin_names("decoder"))
def test_built_in_decoders_conform(name):
    arguments = (seqlabel.load("zh-words"), ["我们 学习" * 300, "好"]) if name == "words" else ()
    if name == "genes":
        letters, _ = simulate_genome(0, 0.5, 11)
        arguments = seqlabel.load("genes"), [letters[:9000], "A", letters[9000:20_000]]
    testing.check_decoder(get_registry().create_plugin("decoder", name), *arguments)


@pytest.mark.parametrize("name", list_builtin_names("trainer"))
def test_built_in_trainers_conform(name, three):
    observations, path = three.sample(500, 0)
    arguments = (
        (seqlabel.load("tagger"), TAGGED_RECORDS)
        if name == "crf"
        else (three, [observations], [path])
    )
    if name == "genes":
        arguments = seqlabel.load("genes"), [simulate_genome(0, 0.5, 11)[0]]
    testing.check_trainer(
        get_registry().create_plugin("trainer", name),
        *arguments,
        monotone=name not in ("gibbs", "crf"),
    )


@pytest.mark.parametrize("name", list_builtin_names("reader"))
def test_built_in_readers_conform(name):
    assert testing.check_reader(get_registry().create_plugin("reader", name), SAMPLE_FILES[name])


@pytest.mark.parametrize("name", list_builtin_names("writer"))
def test_built_in_writers_conform(name):
    arguments = (seqlabel.load("zh-words"), ["我们学习\n", "好\n"]) if name == "words" else ()
    testing.check_writer(get_registry().create_plugin("writer", name), *arguments)


@dataclass(frozen=True, eq=False)
class DefectiveEmission(seqlabel.Emission):
    """A unit-variance Gaussian emission with the bug that `defect` selects."""

    means: np.ndarray
    defect: str = ""

    def scores(self, block):
        values = block.values - block.values.mean() * (self.defect == "block")
        table = -((values[:, None] - self.means) ** 2) / 2
        codes = np.arange(len(values))
        defective_results = {
            "NaN": (table * np.nan, codes),
            "shape": (table.T, codes),
            "range": (table, codes - 1),
            "count": (table, codes[1:]),
        }
        return defective_results.get(self.defect, (table, codes))

    def statistics(self, block, counts):
        sums = np.stack([counts.sum(0), block.values @ counts], 1)
        return sums / len(counts) if self.defect == "statistics" else sums

    def updated(self, statistics, pseudocount):
        means = statistics[:, 1] / np.maximum(statistics[:, 0], 1e-300) + (self.defect == "update")
        return replace(
            self,
            means=np.where((statistics[:, 0] > 0) | (self.defect == "evidence"), means, self.means),
        )

    def sample(self, path, random):
        return random.normal(self.means[path])


class DefectivePlugin:
    @seqlabel.hookimpl
    def seqlabel_emissions(self):
        return {"defective": DefectiveEmission}


@pytest.fixture
def registered_plugin():
    seqlabel.register(DefectivePlugin())
    seqlabel.register(DefectivePlugin())  # replaces the first, as when a notebook cell is rerun
    yield
    get_registry().unregister_plugin("DefectivePlugin")


@pytest.mark.usefixtures("registered_plugin")
@pytest.mark.parametrize(
    ("defect", "message"),
    [
        ("block", "block boundaries"),
        ("NaN", "NaN"),
        ("statistics", "add up"),
        ("update", "lowered"),
        ("evidence", "no evidence"),
    ],
)
def test_defective_emission_is_rejected(defect, message):
    testing.check_emission(DefectiveEmission(np.array([0.0, 3.0])))
    with pytest.raises(AssertionError, match=message):
        testing.check_emission(DefectiveEmission(np.array([0.0, 3.0]), defect))


def test_defective_decoder_trainer_reader_and_writer_are_rejected():
    class BatchDependentDecoder(seqlabel.Decoder):
        def path(self, hmm, batch):
            return np.arange(len(batch)) // 7 % 2

    class UnseededTrainer(seqlabel.Trainer):
        def train(self, hmm, data):
            return hmm.replace(
                start=np.random.default_rng().dirichlet([1, 1]), training=seqlabel.Training([], "")
            )

    class NonValidatingReader(seqlabel.Reader):
        def read(self, stream, name):
            yield Record(name, [int(word) for word in stream.read().split()])

    class RepeatedHeaderWriter(seqlabel.Writer):
        def write(self, results, stream):
            stream.writelines(b"header\n" for _ in results)

    for check, message in [
        (lambda: testing.check_decoder(BatchDependentDecoder()), "other sequences"),
        (lambda: testing.check_trainer(UnseededTrainer()), "two models"),
        (lambda: testing.check_reader(NonValidatingReader(), b"1 2 3"), "no SeqlabelError"),
        (lambda: testing.check_writer(RepeatedHeaderWriter()), "grouped"),
    ]:
        with pytest.raises(AssertionError, match=message):
            check()


@pytest.mark.parametrize(
    ("defect", "message"),
    [
        ("NaN", "NaN"),
        ("shape", "shape"),
        ("range", "-1 is out of range"),
        ("count", "one integer for each"),
    ],
)
def test_invalid_score_arrays_are_rejected_before_the_kernels(defect, message):
    hmm = HMM(None, np.eye(2), DefectiveEmission(np.array([0.0, 3.0]), defect))
    for call in hmm.score, hmm.decode, hmm.posterior, hmm.belief:
        with pytest.raises(SeqlabelError, match=message):
            call(np.zeros(30))
