"""Hook options, and the isolation of installed packages."""

from support import HUMAN
from support.commands import install_plugin_package, run_module

import seqlabel
from seqlabel.registry.manager import PluginRegistry


def test_optionalhook_and_specname_are_supported():
    class Plugin:
        @seqlabel.hookimpl(optionalhook=True)
        def seqlabel_future_hook(self):
            return {}

        @seqlabel.hookimpl(specname="seqlabel_measures")
        def get_measures(self):
            return {"size": len}

    registry = PluginRegistry()
    registry.register(Plugin(), "plugin", "package")
    assert registry.find_entry("measure", "size").load() is len


def test_broken_package_fails_only_the_jobs_that_use_it(tmp_path):
    install_plugin_package(tmp_path, "broken", "broken", "import missing_library")
    install_plugin_package(
        tmp_path,
        "duplicate",
        "duplicate",
        "import seqlabel\n@seqlabel.hookimpl\ndef seqlabel_decoders():\n    return {'k-best': object}",
    )
    command = "seqlabel", "label", "-m", "cpg-durbin", HUMAN
    assert run_module(tmp_path, *command).returncode == 0
    assert (
        "the package broken failed to load"
        in run_module(tmp_path, *command, "--decoder", "unavailable").stderr
    )
    assert "registered twice, by" in run_module(tmp_path, *command, "--decoder", "k-best").stderr
