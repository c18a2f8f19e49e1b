"""Runs the kernels over a batch of any length, in blocks on several threads.

From the top down: `trellis` is the interface; `passes` schedules each algorithm over the blocks of a
`partition`; `speculation` verifies the boundaries between blocks; and `window` runs the kernels on
one block. `chain` and `sparsity` prepare the transitions, and `scorer` the emission scores.
"""
