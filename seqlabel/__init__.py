"""Fast, exact hidden Markov models for labelling DNA, text and other sequences.

Names are imported when first used, so that the command line starts without numba.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seqlabel.api import *  # noqa: F403
    from seqlabel.plugins.emissions.discrete import Discrete as Discrete
    from seqlabel.plugins.emissions.dna import DNA as DNA
    from seqlabel.plugins.emissions.gaussian import Gaussian as Gaussian
    from seqlabel.plugins.emissions.poisson import Poisson as Poisson
    from seqlabel.plugins.text.segmenter import Segmenter as Segmenter
    from seqlabel.plugins.text.segmenter import cut as cut
    from seqlabel.plugins.text.segmenter import cut_many as cut_many
    from seqlabel.plugins.text.segmenter import entities as entities

_PLUGINS = {
    name: f"plugins.emissions.{name.lower()}" for name in ("DNA", "Discrete", "Gaussian", "Poisson")
} | dict.fromkeys(("Segmenter", "cut", "cut_many", "entities"), "plugins.text.segmenter")
_ELSEWHERE = {"SeqlabelError": "errors", "hookimpl": "hooks"} | _PLUGINS


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name[0] == "_" or (
        name.islower() and find_spec(f"seqlabel.{name}")
    ):  # a module not yet imported
        raise AttributeError(f"module 'seqlabel' has no attribute {name!r}")
    module = import_module(f"seqlabel.{_ELSEWHERE.get(name, 'api')}")
    return globals().setdefault(name, getattr(module, name))


def __dir__() -> list[str]:
    return [*import_module("seqlabel.api").__all__, *_PLUGINS]
