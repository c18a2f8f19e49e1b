"""A self-training gene finder for prokaryotes; docs/genes.md describes the model.

strands -> ORFs -> candidates (an ORF with one start) -> semi-Markov posteriors -> genes
"""
