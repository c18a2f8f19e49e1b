"""Outputs that a Dask worker writes and that only the client moves to their final paths."""

import shutil
from contextlib import suppress
from pathlib import Path

from seqlabel.errors import located
from seqlabel.io.files import make_temporary_path, resolve_output


class StagedOutput:
    """A temporary directory beside an output, in which a worker writes the file.

    Once the client removes the directory, a worker that is still running can create no file.

    Attributes:
        output: The final path.
        path: The path for the worker. It has the output's name, which selects the format.
    """

    def __init__(self, output: str) -> None:
        self.output = output
        self._target = resolve_output(Path(output))
        self.path = make_temporary_path(self._target) / Path(output).name

    def create_directory(self) -> None:
        """Create the directory with its parent's permissions, since a worker may be another user."""
        with located(f"{self.output}: cannot write"):
            self.path.parent.mkdir()
        with suppress(OSError):  # a file system without permissions
            shutil.copymode(self._target.parent, self.path.parent)

    def commit(self) -> None:
        """Replace the output atomically by the worker's file."""
        with located(f"{self.output}: cannot move the worker's file to this path"):
            if self._target.exists():
                with suppress(PermissionError):  # the worker's user owns the file
                    shutil.copymode(self._target, self.path)
            self.path.replace(self._target)

    def remove_directory(self) -> None:
        """Remove the directory, if it exists, and any files in it."""
        # Renaming first invalidates the worker's path, so it cannot add a file during the removal.
        directory = self.path.parent
        with suppress(OSError):
            directory = directory.rename(make_temporary_path(self._target))
        shutil.rmtree(directory, ignore_errors=True)
