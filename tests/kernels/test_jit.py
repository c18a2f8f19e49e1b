"""The kernel cache is invalidated by any dependency, and its failures never stop a job."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import HUMAN, write_file

from seqlabel.kernels.fingerprint import fingerprint_function

LABEL_COMMAND = [sys.executable, "-Bm", "seqlabel", "label", "-m", "cpg-ucsc", HUMAN]

MODULES = {
    "constants.py": "OFFSET = 1\n",
    "inner.py": """
from seqlabel.kernels.jit import inline_kernel

@inline_kernel
def get_tens():
    return 10
""",
    "outer.py": """
from inner import get_tens
from seqlabel.kernels.jit import inline_kernel

@inline_kernel
def call_inner():
    return get_tens()
""",
    "stub.py": "def get_hundreds():\n    raise NotImplementedError\n",
    "implementation.py": """
from numba.extending import overload
from stub import get_hundreds

@overload(get_hundreds)
def implement_hundreds():
    return lambda: 100
""",
    "main.py": """
import sys
import implementation, outer
from constants import OFFSET
from stub import get_hundreds
from seqlabel.kernels.jit import kernel

@kernel
def compute_total():
    return OFFSET + outer.call_inner() + get_hundreds()

total = compute_total()
print(total, "compiled" if "numba.np.arraymath" in sys.modules else "loaded")
""",
}


@pytest.fixture
def modules(tmp_path, monkeypatch):
    """Write `MODULES` to a temporary working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    for name, source in MODULES.items():
        write_file(name, source)


def run_main(setup=""):
    script = f"{setup}\nimport main"
    return subprocess.check_output([sys.executable, "-Bc", script], text=True).strip()


def get_cache_timestamps():
    return {path: path.stat().st_mtime_ns for path in Path("cache").rglob("*.nb?")}


@pytest.mark.usefixtures("modules")
def test_change_in_another_file_invalidates_cache():
    assert run_main() == "111 compiled"
    assert run_main() == "111 loaded"
    for name, total in ("constants.py", 112), ("inner.py", 122), ("implementation.py", 222):
        write_file(name, MODULES[name].replace(" 1", " 2"))
        assert run_main() == f"{total} compiled"


def test_fingerprint_covers_functions_without_source_file():
    namespace = {"__name__": "__main__"}
    exec("def callee(): return 1\ndef caller(): return callee()", namespace)
    original = fingerprint_function(namespace["caller"])
    assert fingerprint_function(namespace["caller"]) == original
    exec("def callee(): return 2", namespace)
    assert fingerprint_function(namespace["caller"]) != original


@pytest.mark.usefixtures("modules")
@pytest.mark.parametrize("name", ["FunctionCache", "Cache._load_overload"])
def test_unusable_private_numba_name(name):
    assert run_main(f"import numba; numba.core.caching.{name} = None") == "111 compiled"


@pytest.mark.usefixtures("modules")
def test_no_tilde_directory_without_home(monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    write_file("__pycache__", "a file, so that the directory cannot be created")
    assert run_main("import os; os.path.expanduser = lambda path: path") == "111 compiled"
    assert not Path("~").exists()


def test_empty_damaged_or_unwritable_cache(cli):
    expected = cli("label -m cpg-ucsc", HUMAN).encode()
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    processes = [
        subprocess.Popen(LABEL_COMMAND, env=environment, stdout=subprocess.PIPE) for _ in range(2)
    ]
    assert [process.communicate()[0] for process in processes] == [expected] * 2

    for index, path in enumerate(sorted(get_cache_timestamps())):
        path.write_bytes(path.read_bytes()[: index % 3 * 40])
    assert subprocess.check_output(LABEL_COMMAND, env=environment) == expected
    rebuilt = get_cache_timestamps()
    assert subprocess.check_output(LABEL_COMMAND, env=environment) == expected
    assert get_cache_timestamps() == rebuilt != {}  # a further run compiles nothing

    script = "import numba.core.caching as c; c.CacheImpl._locator_classes = []; import seqlabel.__main__"
    assert subprocess.check_output([sys.executable, "-c", script, *LABEL_COMMAND[3:]]) == expected
