"""Job options for text. `--help` loads this module, so numpy is imported only inside methods."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from seqlabel import JobOption, SeqlabelError

if TYPE_CHECKING:
    from seqlabel import HMM


def get_encoding(job_values: Mapping[str, Any]) -> str:
    """Return the character encoding of the text files of the job with `job_values`."""
    return job_values["encoding"] or "utf-8"


class _ReaderOption(JobOption):
    commands = (*JobOption.commands, "evaluate")
    default = None
    option_of = "reader"


class EncodingOption(_ReaderOption):
    """The encoding of text files, such as gbk; default: utf-8."""

    value_type = str | None


class TokenColumnOption(_ReaderOption):
    """The number of a column file's token column, from 1."""

    value_type = Annotated[int, Meta(ge=0)] | None


class TagColumnOption(TokenColumnOption):
    """The number of a column file's tag column, from 1."""


class _InputFileOption(JobOption):
    value_type = str | None
    default = None
    path_role = "in"


class DictionaryOption(_InputFileOption):
    """A file of words that must not be split."""

    commands = "label", "plot"

    def transform_model(self, hmm: HMM) -> HMM:
        """Return `hmm` with the file's words as its user dictionary."""
        from seqlabel.plugins.text.api import add_dictionary
        from seqlabel.plugins.text.formats.dictionary import read_dictionary

        entries = read_dictionary(self.value, get_encoding(self.job_values))
        return add_dictionary(hmm, (entry.word for entry in entries))


class LexiconOption(_InputFileOption):
    """A file of words from which a segmenter derives features."""

    commands = ("train",)

    def transform_model(self, hmm: HMM) -> HMM:
        """Return `hmm` with the file's words in the lexicon of its emission."""
        from seqlabel.plugins.text.formats.dictionary import read_dictionary
        from seqlabel.plugins.text.segmentation.character_emission import Characters

        if not isinstance(hmm.emission, Characters):
            model_name = self.job_values["model"]
            raise SeqlabelError(
                f"{model_name}: only a model with the characters emission takes a lexicon"
            )
        entries = read_dictionary(self.value, get_encoding(self.job_values))
        return hmm.replace(emission=hmm.emission.with_lexicon(entries))


class VocabularyOption(_InputFileOption):
    """The training text, to also score out-of-vocabulary words."""

    commands = ("evaluate",)
