"""The keys of each command. Flags, job files and the JSON Schema are all derived from them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, replace
from importlib import import_module
from typing import Annotated, Any, ClassVar, Self

from msgspec import Meta

from seqlabel.errors import located
from seqlabel.extensions import JobOption
from seqlabel.registry.manager import get_registry
from seqlabel.registry.options import Option, Spec, convert_options, get_options, merge_specs
from seqlabel.registry.scripts import load_scripts
from seqlabel.runtime import MAX_THREAD_COUNT, settings

Count = Annotated[int, Meta(ge=0)]
Probability = Annotated[float, Meta(ge=0, le=1)]
ThreadCount = Annotated[int, Meta(ge=1, le=MAX_THREAD_COUNT)]
JobKeys = Mapping[str, Option]

_MODEL_HELP = "a model file, or the name of a bundled model"
_SCHEDULER_HELP = "the address of a Dask scheduler, to distribute the work over its workers"


def define_key(help_text: str, default: Any = MISSING, **metadata: Any) -> Any:
    """Return the dataclass field for a job key.

    Args:
        help_text: The text for `--help` and the schema.
        default: The default value. Without one, the key is required.
        **metadata: `path` is a path's role: in, out, model or code. `flag`, `short` and `positional`
            define the command-line syntax. `option_of` marks a shortcut for an option of the
            reader, the trainer or the span rules.
    """
    metadata["help"] = help_text
    if isinstance(default, list):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def _define_output(help_text: str = "the file to write", default: Any = "-") -> Any:
    return define_key(help_text, default, path="out", short="-o")


@dataclass(frozen=True, kw_only=True)
class Job:
    """One run of a command. Its keys are its fields and the options that plugins declare."""

    command: ClassVar[str]

    threads: ThreadCount | None = define_key("the thread count; default: all usable cores", None)
    plugins: list[str] = define_key(
        "a Python file with hooks, to use as a plugin", [], path="code", flag="--plugin"
    )
    # Plain data, so that a worker can unpickle the job before it loads the plugin files.
    plugin_values: dict[str, Any] = field(default_factory=dict, metadata={"transient": True})
    plugin_metadata: dict[str, Any] = field(default_factory=dict, metadata={"transient": True})

    @classmethod
    def collect_keys(cls) -> JobKeys:
        """Return this command's keys by name, with the options of the plugins now registered."""
        keys = dict(get_options(cls))
        for name, plugin in get_registry().load_all("job_option"):
            if cls.command in plugin.commands and name not in keys:
                summary = (inspect.getdoc(plugin) or "").partition("\n")[0].removesuffix(".")
                metadata = {
                    "help": summary[:1].lower() + summary[1:],
                    "path": plugin.path_role,
                    "option_of": plugin.option_of,
                    "default": plugin.default,
                }
                keys[name] = Option(name, plugin.value_type, plugin.default, metadata)
        return keys

    @classmethod
    def from_values(cls, keys: JobKeys, values: Mapping[str, Any]) -> Self:
        """Return a job from plain `values`, validated against `keys` from `collect_keys`."""
        converted = convert_options(keys, values)
        plugin_keys = [key for key in keys.values() if key.name not in get_options(cls)]
        plugin_values = {key.name: converted.pop(key.name, key.default) for key in plugin_keys}
        plugin_metadata = {key.name: key.metadata for key in plugin_keys}
        return cls(**converted, plugin_values=plugin_values, plugin_metadata=plugin_metadata)

    def get_values(self) -> dict[str, Any]:
        """Return the value of every key."""
        return {name: getattr(self, name) for name in get_options(type(self))} | self.plugin_values

    def with_values(self, **values: Any) -> Self:
        """Return a copy with these keys replaced."""
        plugin_values = {name: values.pop(name, old) for name, old in self.plugin_values.items()}
        return replace(self, **values, plugin_values=plugin_values)

    def _get_metadata(self) -> dict[str, Any]:
        fields = get_options(type(self))
        return {name: key.metadata for name, key in fields.items()} | self.plugin_metadata

    def get_shortcuts(self, component: str) -> dict[str, Any]:
        """Return the options of `component` (reader, trainer or spans) that were given as keys."""
        values = self.get_values()
        return {
            name: values[name]
            for name, metadata in self._get_metadata().items()
            if metadata.get("option_of") == component and values[name] is not None
        }

    def get_paths(self, *roles: str) -> list[str]:
        """Return the paths that have one of these `roles`, including streams such as `-`."""
        values = self.get_values()
        paths: list[str] = []
        for name, metadata in self._get_metadata().items():
            value = values[name]
            if metadata.get("path") in roles and value is not None:
                paths += value if isinstance(value, list) else [value]
        return paths

    def transform_paths(self, transform: Callable[[str, str], str]) -> Self:
        """Return a copy in which each path is replaced by `transform(path, role)`."""
        return self.with_values(**_map_paths(self._get_metadata(), self.get_values(), transform))

    def create_options(self) -> list[JobOption]:
        """Return an instance of each plugin option whose value is not its default."""
        values = self.get_values()
        return [
            get_registry().find_entry("job_option", name).load()(value, values)
            for name, value in self.plugin_values.items()
            if value != self.plugin_metadata[name]["default"]
        ]

    def load_plugins(self) -> None:
        """Register the plugin files."""
        load_scripts(self.plugins)

    def execute_command(self) -> dict[str, Any]:
        """Run the job in this process. Return values for the provenance log, such as a drawn seed."""
        self.load_plugins()
        module = import_module(f"seqlabel.jobs.commands.{self.command}")  # --help needs no numpy
        with settings(threads=self.threads):
            return module.run_job(self) or {}


def transform_path_values(
    keys: JobKeys, values: Mapping[str, Any], transform: Callable[[str, str], str]
) -> dict[str, Any]:
    """Return the unvalidated `values` of `keys`, with each path replaced by `transform(path, role)`."""
    return _map_paths({name: key.metadata for name, key in keys.items()}, values, transform)


def _map_paths(
    metadata: Mapping[str, Any], values: Mapping[str, Any], transform: Callable[[str, str], str]
) -> dict[str, Any]:
    from seqlabel.io.files import STANDARD_STREAM  # --help does not import the compressors

    def transform_value(value: Any, role: str) -> Any:
        if isinstance(value, list):
            return [transform_value(item, role) for item in value]
        is_path = isinstance(value, str) and value != STANDARD_STREAM
        return transform(value, role) if is_path else value

    result = dict(values)
    for name in metadata:
        if name in values and (role := metadata[name].get("path")):
            with located(name):
                result[name] = transform_value(values[name], role)
    return result


@dataclass(frozen=True, kw_only=True)
class ModelJob(Job):
    """A job that uses a model."""

    model: str = define_key(_MODEL_HELP, path="model", short="-m")


@dataclass(frozen=True, kw_only=True)
class SequenceJob(ModelJob):
    """A job that applies a model to sequences."""

    inputs: list[str] = define_key("sequence files; - is standard input", path="in", positional="+")
    reader: Spec | None = define_key("the input format; default: detected from the content", None)
    records: list[str] = define_key("use only the record with this id", [], flag="--record")
    region: str | None = define_key("use only NAME:START-END, 1-based and inclusive", None)


@dataclass(frozen=True, kw_only=True)
class LabelFileKeys:
    """The keys that select and rename the spans of label files."""

    feature_types: list[str] = define_key(
        "use only labels of this type or name", [], flag="--feature-type"
    )
    label: str | None = define_key("assign this label to all selected spans", None)


@dataclass(frozen=True, kw_only=True)
class DecodingJob(LabelFileKeys, SequenceJob):
    """A job that decodes sequences into spans."""

    decoder: Spec | None = define_key("default: the model's", None)
    known: str | None = define_key("a file of labels that the result must have", None, path="in")
    forbidden: str | None = define_key("a file of labels that it must not have", None, path="in")
    merge_gap: Count | None = define_key("merge closer spans of one label", None, option_of="spans")
    min_length: Count | None = define_key("drop shorter spans", None, option_of="spans")
    min_confidence: Probability | None = define_key(
        "drop spans with a lower mean posterior", None, option_of="spans"
    )
    confidence: bool | None = define_key(
        "report each span's mean posterior", None, option_of="spans"
    )


@dataclass(frozen=True, kw_only=True)
class LabelJob(DecodingJob):
    """Label sequences."""

    command = "label"
    output: list[str] = define_key(
        "a file to write, whose suffix selects the format", ["-"], path="out", short="-o"
    )
    format: Spec | None = define_key("the output format", None)
    scheduler: str | None = define_key(_SCHEDULER_HELP, None)


@dataclass(frozen=True, kw_only=True)
class ScoreJob(SequenceJob):
    """Compute each record's log-likelihood."""

    command = "score"
    output: str = _define_output()
    criteria: bool = define_key("write the total, AIC and BIC instead", False)


@dataclass(frozen=True, kw_only=True)
class TrainJob(LabelFileKeys, SequenceJob):
    """Train a model."""

    command = "train"
    output: str = _define_output("the new model: a .toml or .npz file", MISSING)
    labels: list[str] = define_key("a file of known labels", [], path="in")
    partial: bool = define_key("positions with no label are unknown, not background", False)
    within: str | None = define_key("train only inside the spans of this file", None, path="in")
    flank: Count = define_key("extend the spans of --within by this length on each side", 0)
    trainer: Spec | None = define_key("default: the model's", None)
    max_iter: Count | None = define_key("the maximum iteration count", None, option_of="trainer")
    pseudocount: float | None = define_key("added to every count", None, option_of="trainer")
    seed: Count | None = define_key("the trainer's random seed", None, option_of="trainer")
    scheduler: str | None = define_key(_SCHEDULER_HELP, None)

    def get_trainer_spec(self, model_trainer: Spec) -> dict[str, Any]:
        """Return `model_trainer`, overridden by the key `trainer` and then by its shortcuts."""
        return merge_specs(merge_specs(model_trainer, self.trainer), self.get_shortcuts("trainer"))


@dataclass(frozen=True, kw_only=True)
class EvaluateJob(LabelFileKeys, Job):
    """Compare predicted spans, words or tags with reference ones."""

    command = "evaluate"
    predicted: str = define_key("the file of predicted labels", path="in", positional=None)
    reference: str = define_key("the file of reference labels", path="in", positional=None)
    output: str = _define_output()
    unit: str | None = define_key(
        "an evaluator, such as spans, tags or words; default: detected from the content", None
    )
    region: str | None = define_key("compare only NAME:START-END, 1-based and inclusive", None)
    json: bool = define_key("write JSON instead of a table", False)


@dataclass(frozen=True, kw_only=True)
class SampleJob(ModelJob):
    """Sample sequences from a model."""

    command = "sample"
    length: Count = define_key("the length of each sequence")
    count: Count = define_key("the number of sequences", 1)
    seed: Count | None = define_key("the random seed", None)
    output: str = _define_output()
    labels: str | None = define_key("a BED file to write the true labels to", None, path="out")


@dataclass(frozen=True, kw_only=True)
class PlotJob(DecodingJob):
    """Plot a region's spans and posteriors; or, with no input, the training curve."""

    command = "plot"
    inputs: list[str] = define_key("a sequence file", [], path="in", positional="*")
    output: str = _define_output("a .png, .svg or .pdf file", MISSING)
    reference: str | None = define_key("a file of reference labels to draw", None, path="in")


@dataclass(frozen=True, kw_only=True)
class ShowJob(Job):
    """Describe a model."""

    command = "show"
    model: str = define_key(_MODEL_HELP, path="model", positional=None)
    output: str = _define_output()
    graphviz: bool = define_key("write a state diagram as Graphviz text", False)


JOB_CLASSES: dict[str, type[Job]] = {
    job_class.command: job_class
    for job_class in (LabelJob, ScoreJob, TrainJob, EvaluateJob, SampleJob, PlotJob, ShowJob)
}
