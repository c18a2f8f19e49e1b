"""Build the bundled model `zh-words`. docs/words.md lists the data sources.

    python recipes/zh_words.py TEXT_DIRECTORY JIEBA_DICT.txt seqlabel/plugins/models/zh-words.npz

Only the training sets are used, so the development sets remain held out.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import seqlabel
from seqlabel.plugins.text.formats.dictionary import read_dictionary

DESCRIPTION = (
    "Chinese words, simplified and traditional. Trained on UD Chinese GSD and GSDSimp (Google and "
    "Universal Dependencies, CC BY-SA 4.0) with jieba's word list (Sun Junyi, MIT); this model is "
    "under CC BY-SA 4.0"
)


def infer_variants(traditional_records, simplified_records):
    """Return traditional characters and their simplified forms, from parallel sentences."""
    pair_counts = Counter()
    for traditional, simplified in zip(traditional_records, simplified_records, strict=True):
        if len(traditional.sequence) == len(simplified.sequence):
            pair_counts.update(zip(traditional.sequence, simplified.sequence, strict=True))
    most_frequent = {source: target for (source, target), _ in reversed(pair_counts.most_common())}
    targets = {target for _, target in pair_counts}
    variants = {
        source: target for source, target in sorted(most_frequent.items()) if source not in targets
    }
    return "".join(variants), "".join(variants.values())


def main(text_directory, lexicon_path, output_path):
    """Train on the corpora in `text_directory` and the lexicon, and save to `output_path`."""
    model = seqlabel.load("bmes")

    def read_corpus(name):
        path = Path(text_directory, f"{name}-ud-train.iob2.gz")
        return list(seqlabel.read(path, model, examples=True))

    traditional = read_corpus("zh_gsd")
    simplified = read_corpus("zh_gsdsimp")
    emission = replace(model.emission, variants=infer_variants(traditional, simplified))
    emission = emission.with_lexicon(read_dictionary(lexicon_path))
    # Interleaving keeps both versions of a sentence in one fold, which avoids label leakage.
    records = [record for pair in zip(traditional, simplified, strict=True) for record in pair]
    model.replace(emission=emission, description=DESCRIPTION).fit(records).save(output_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
