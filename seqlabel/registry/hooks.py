"""The hooks through which a plugin registers named objects.

The hook `seqlabel_KINDs` returns a dict from names to objects of that kind. A value may instead be a
string "module:attribute", which is imported when its name is first used. Each kind's base class
names the kind in its `plugin_kind` attribute.
"""

from collections.abc import Mapping
from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("seqlabel")
"""The decorator that marks a function or a method as the implementation of a hook."""
_hookspec = pluggy.HookspecMarker("seqlabel")

KINDS_WITHOUT_CLASS = "measure", "model"


@_hookspec
def seqlabel_emissions() -> Mapping[str, Any] | None:
    """Return subclasses of `Emission`."""


@_hookspec
def seqlabel_decoders() -> Mapping[str, Any] | None:
    """Return subclasses of `Decoder`."""


@_hookspec
def seqlabel_trainers() -> Mapping[str, Any] | None:
    """Return subclasses of `Trainer`."""


@_hookspec
def seqlabel_readers() -> Mapping[str, Any] | None:
    """Return subclasses of `Reader`."""


@_hookspec
def seqlabel_label_readers() -> Mapping[str, Any] | None:
    """Return subclasses of `LabelReader`."""


@_hookspec
def seqlabel_writers() -> Mapping[str, Any] | None:
    """Return subclasses of `Writer`."""


@_hookspec
def seqlabel_measures() -> Mapping[str, Any] | None:
    """Return functions from observations, span starts and span ends to a number for each span."""


@_hookspec
def seqlabel_models() -> Mapping[str, Any] | None:
    """Return paths of model files."""


@_hookspec
def seqlabel_job_options() -> Mapping[str, Any] | None:
    """Return subclasses of `JobOption`, by job key."""


@_hookspec
def seqlabel_evaluators() -> Mapping[str, Any] | None:
    """Return subclasses of `Evaluator`, by value of `--unit`."""


@_hookspec
def seqlabel_plot_panels() -> Mapping[str, Any] | None:
    """Return subclasses of `PlotPanel`."""
