"""The `new` command."""

import re
import tempfile
from pathlib import Path
from string import Template

from seqlabel.cli.logs import logger
from seqlabel.errors import SeqlabelError, UsageError, located
from seqlabel.registry.manager import get_registry

_TEMPLATE_DIRECTORY = Path(__file__).parents[1] / "templates"
_PACKAGE_NAME = r"[A-Za-z][A-Za-z0-9]*([-_]+[A-Za-z0-9]+)*"
_FILE_NAME = r"\w[\w.-]*"


def create_from_template(template: str, name: str) -> None:
    """Create a job, model or plugin, as `template` says, called `name` in the working directory."""
    stem = name if template == "plugin" else name.removesuffix(".toml")
    _validate_name(template, stem)
    target = Path(stem if template == "plugin" else f"{stem}.toml")
    if target.exists() or target.is_symlink():
        raise SeqlabelError(f"{target} exists already")
    with located(target), tempfile.TemporaryDirectory(dir=".") as directory:
        temporary_path = Path(directory, target)
        if template == "plugin":
            _write_package(temporary_path, stem)
        else:
            _render_template(
                _TEMPLATE_DIRECTORY / f"{template}.toml.txt", temporary_path, {"name": stem}
            )
        temporary_path.rename(target)
    hint = "see its README.md" if template == "plugin" else "its first lines say how to use it"
    logger.info("wrote %s; %s", target, hint)


def _validate_name(template: str, name: str) -> None:
    if not re.fullmatch(_PACKAGE_NAME if template == "plugin" else _FILE_NAME, name):
        raise UsageError(
            f"{name!r} is no name for a {template}: use letters, digits, - and _, from a letter"
        )
    if template == "plugin":
        for entry in get_registry().list_entries("emission"):
            if entry.name == name:  # installing it would make the name ambiguous
                raise UsageError(f"{entry.package} has an {entry} already; choose another name")


def _write_package(directory: Path, name: str) -> None:
    words = re.split("[-_]+", name.lower())
    module = "_".join(["seqlabel", *words])
    fields = {"name": name, "module": module, "class": "".join(map(str.title, words)) + "Emission"}
    directory.mkdir()
    for source in (_TEMPLATE_DIRECTORY / "plugin").glob("*.txt"):
        _render_template(source, directory / source.stem.replace("MODULE", module), fields)


def _render_template(source: Path, target: Path, fields: dict[str, str]) -> None:
    target.write_text(Template(source.read_text("utf-8")).substitute(fields), "utf-8")
