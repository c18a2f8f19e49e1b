"""Plugins for text: word segmentation and tagging.

The hooks return import paths, so that importing this module loads none of the subpackages.
"""

from seqlabel import hookimpl


@hookimpl
def seqlabel_emissions() -> dict[str, str]:
    """Return the import path of each text emission, by plugin name."""
    return {
        "characters": f"{__name__}.segmentation.character_emission:Characters",
        "character-frequencies": f"{__name__}.segmentation.frequency_emission:CharacterFrequencies",
        "tokens": f"{__name__}.tagging.token_emission:Tokens",
    }


@hookimpl
def seqlabel_decoders() -> dict[str, str]:
    """Return the import path of each text decoder, by plugin name."""
    return {"words": f"{__name__}.decoder:WordDecoder"}


@hookimpl
def seqlabel_trainers() -> dict[str, str]:
    """Return the import path of each text trainer, by plugin name."""
    return {"crf": f"{__name__}.crf.trainer:CrfTrainer"}


@hookimpl
def seqlabel_readers() -> dict[str, str]:
    """Return the import path of each text reader, by plugin name."""
    return {
        "text": f"{__name__}.formats.readers:TextReader",
        "columns": f"{__name__}.formats.readers:ColumnReader",
    }


@hookimpl
def seqlabel_writers() -> dict[str, str]:
    """Return the import path of each text writer, by plugin name."""
    return {
        "words": f"{__name__}.formats.writers:WordWriter",
        "columns": f"{__name__}.formats.writers:ColumnWriter",
        "jsonl": f"{__name__}.formats.writers:JsonLinesWriter",
    }


@hookimpl
def seqlabel_job_options() -> dict[str, str]:
    """Return the import path of each text option, by job key."""
    return {
        "encoding": f"{__name__}.options:EncodingOption",
        "token_column": f"{__name__}.options:TokenColumnOption",
        "tag_column": f"{__name__}.options:TagColumnOption",
        "dictionary": f"{__name__}.options:DictionaryOption",
        "lexicon": f"{__name__}.options:LexiconOption",
        "vocabulary": f"{__name__}.options:VocabularyOption",
    }


@hookimpl
def seqlabel_evaluators() -> dict[str, str]:
    """Return the import path of each text evaluator, by unit."""
    return {
        "tags": f"{__name__}.evaluators:TagEvaluator",
        "words": f"{__name__}.evaluators:WordEvaluator",
    }
