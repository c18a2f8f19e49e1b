"""Explicit SIMD for numba, generated as LLVM IR.

`vectors` wraps LLVM vectors, and `operations` makes a function that generates IR callable from a
kernel. `tiles` and `memory` define the operations that kernels call.
"""
