"""Compiled loops: arrays in, arrays out. Nothing here imports the rest of the package.

Read `layout`, then `sweep`, then `smooth` and `traceback`. `semirings` defines their arithmetic,
`simd` generates their vector instructions, and `jit` compiles and caches them.
"""
