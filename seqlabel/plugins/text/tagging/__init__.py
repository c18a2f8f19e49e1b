"""Token tagging: tokenization, tag schemes and the feature emission."""
