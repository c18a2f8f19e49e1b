"""The plugin registry: collects what the hooks return, and builds plugins from their specs."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from seqlabel.errors import SeqlabelError, located, unknown
from seqlabel.registry import hooks
from seqlabel.registry.options import (
    Option,
    Spec,
    build_dataclass,
    get_changed_options,
    get_options,
    is_plugin,
    map_nested,
    merge_specs,
)

_KINDS_BY_HOOK = {
    name: name.removeprefix("seqlabel_").removesuffix("s")
    for name in vars(hooks)
    if name.startswith("seqlabel_")
}
KINDS = list(_KINDS_BY_HOOK.values())
PLUGIN_ERRORS = Exception, SystemExit
"""What importing a plugin may raise. One that calls sys.exit has failed."""
_resolve_name = cache(pkgutil.resolve_name)


def format_plugin_error(error: BaseException) -> str:
    """Return the message of an exception from a plugin's code, with its type unless it is ours."""
    return str(error) if isinstance(error, SeqlabelError) else f"{type(error).__name__}: {error}"


@dataclass(frozen=True)
class PluginEntry:
    """One named object that a hook returned."""

    kind: str
    name: str
    target: Any
    """The object, or a string "module:attribute"."""
    package: str
    version: str

    def __str__(self) -> str:
        return f"{self.kind.replace('_', ' ')} {self.name!r}"

    def load(self) -> Any:
        """Return the object, imported if necessary. A class must extend its kind's base class."""
        if self.kind == "model":
            return self.target
        try:
            loaded = _resolve_name(self.target) if isinstance(self.target, str) else self.target
        except PLUGIN_ERRORS as error:
            cause = format_plugin_error(error)
            raise SeqlabelError(
                f"the {self} of {self.package} cannot be imported: {cause}"
            ) from error
        is_subclass = isinstance(loaded, type) and getattr(loaded, "plugin_kind", "") == self.kind
        if not is_subclass and self.kind not in hooks.KINDS_WITHOUT_CLASS:
            base_name = self.kind.title().replace("_", "")
            raise SeqlabelError(
                f"the {self} of {self.package} is not a subclass of seqlabel.{base_name}"
            )
        return loaded


class PluginRegistry:
    """The entries of all registered plugins.

    Attributes:
        failures: Why installed packages failed to load. Jobs that need none of them still run.
    """

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager("seqlabel")
        self._manager.add_hookspecs(hooks)
        self._entries: dict[str, list[PluginEntry]] = {}
        self.failures: list[str] = []

    def load_entry_points(self) -> None:
        """Register every installed package that has an entry point in the group `seqlabel`."""
        # pluggy's own loader stops at the first broken plugin, and silently skips a duplicate name.
        for point in sorted(entry_points(group="seqlabel"), key=_get_precedence):
            assert point.dist
            try:
                self.register(point.load(), point.value, point.dist.name, point.dist.version)
            except PLUGIN_ERRORS as error:
                cause = format_plugin_error(error)
                self.failures.append(f"the package {point.dist.name} failed to load: {cause}")

    def register(self, plugin: object, name: str, package: str, version: str = "") -> None:
        """Add a module or an object that implements hooks, replacing an earlier one of this `name`."""
        self.unregister_plugin(name)
        try:
            self._manager.register(plugin, name)
            entries = list(self._call_hooks(plugin, package, version))
        except Exception as error:
            self.unregister_plugin(name)
            raise SeqlabelError(format_plugin_error(error)) from error
        self._entries[name] = entries

    def unregister_plugin(self, name: str) -> None:
        """Remove the plugin that was registered as `name`, if there is one."""
        self._entries.pop(name, None)
        self._manager.unregister(name=name)

    def _call_hooks(self, plugin: object, package: str, version: str) -> Iterator[PluginEntry]:
        callers = self._manager.get_hookcallers(plugin)
        if not callers:
            raise SeqlabelError("it has no function marked with @seqlabel.hookimpl")
        other_plugins = self._manager.get_plugins() - {plugin}
        for hook_name in dict.fromkeys(caller.name for caller in callers):
            call_hook = self._manager.subset_hook_caller(hook_name, other_plugins)
            if hook_name not in _KINDS_BY_HOOK:
                if all(function.optionalhook for function in call_hook.get_hookimpls()):
                    continue  # the hook belongs to a later version of seqlabel
                raise unknown("hook", hook_name, _KINDS_BY_HOOK)
            for targets in call_hook():
                if not isinstance(targets, Mapping) or not all(isinstance(k, str) for k in targets):
                    raise SeqlabelError(f"{hook_name} must return a dict from names to classes")
                for name, target in targets.items():
                    yield PluginEntry(_KINDS_BY_HOOK[hook_name], name, target, package, version)

    def list_entries(self, kind: str) -> list[PluginEntry]:
        """Return the entries of one kind, in the order of registration."""
        return [
            entry for entries in self._entries.values() for entry in entries if entry.kind == kind
        ]

    def find_entry(self, kind: str, name: str) -> PluginEntry:
        """Return the entry of this kind and name. It is an error if there is none, or several."""
        matches = [entry for entry in self.list_entries(kind) if entry.name == name]
        if len(matches) > 1:
            packages = " and ".join(entry.package for entry in matches)
            raise SeqlabelError(f"the {matches[0]} is registered twice, by {packages}")
        if not matches:
            names = (entry.name for entry in self.list_entries(kind))
            error = unknown(kind.replace("_", " "), name, names)
            raise SeqlabelError(" Also, ".join([str(error), *self.failures]))
        return matches[0]

    def load_all(self, kind: str) -> Iterator[tuple[str, Any]]:
        """Yield the name and the object of each entry of one kind, except those that fail to import."""
        for entry in self.list_entries(kind):
            with suppress(SeqlabelError):
                yield entry.name, entry.load()

    def create_plugin(self, kind: str, spec: Spec) -> Any:
        """Return an instance of the plugin that `spec` names, with its options validated.

        An option may hold the specs of further plugins of the same kind, as a mixture does.
        """
        values = merge_specs(spec)
        if "kind" not in values:
            raise SeqlabelError(f"the key 'kind', which names the {kind}, is missing")
        entry = self.find_entry(kind, str(values.pop("kind")))
        plugin_class = entry.load()
        with located(entry):
            if inspect.isabstract(plugin_class):
                raise SeqlabelError(f"it lacks the method {min(plugin_class.__abstractmethods__)}")
            options = get_options(plugin_class)
            for name in values.keys() & options.keys():
                values[name] = self._create_nested_plugins(kind, options[name], values[name])
            return build_dataclass(plugin_class, values)

    def _create_nested_plugins(self, kind: str, option: Option, value: Any) -> Any:
        if option.type in (Spec, Spec | None):  # the plugin asks for the spec itself
            return value

        def is_spec(item: Any) -> bool:
            if not isinstance(item, dict) or not isinstance(item.get("kind"), str):
                return False
            is_declared = any(hasattr(each, "plugin_kind") for each in option.classes)
            return is_declared or any(
                entry.name == item["kind"] for entry in self.list_entries(kind)
            )

        def create_item(path: str, spec: Spec) -> Any:
            with located(path):
                return self.create_plugin(kind, spec)

        return map_nested(value, is_spec, create_item, option.name)

    def describe_plugin(self, instance: Any) -> dict[str, Any]:
        """Return the spec from which `create_plugin` builds `instance` again."""
        kind = instance.plugin_kind
        for name, plugin_class in self.load_all(kind):
            if plugin_class is type(instance):
                options = get_changed_options(instance)
                specs = map_nested(options, is_plugin, lambda _, item: self.describe_plugin(item))
                return {"kind": name, **specs}
        raise SeqlabelError(f"no plugin registers {type(instance).__name__} as one of its {kind}s")


def _get_precedence(point: EntryPoint) -> str:
    """Return a sort key that puts the built-in plugins first, and other packages in name order."""
    return point.dist.name if point.dist and point.dist.name != "seqlabel" else ""


@cache
def get_registry() -> PluginRegistry:
    """Return this process's registry, with every installed plugin, the built-in ones included."""
    registry = PluginRegistry()
    registry.load_entry_points()
    return registry


def register(plugin: object) -> None:
    """Use a module or an object that implements hooks. Registering it again replaces it."""
    name = getattr(plugin, "__name__", type(plugin).__name__)
    with located(f"plugin {name}"):
        get_registry().register(plugin, name, name)
