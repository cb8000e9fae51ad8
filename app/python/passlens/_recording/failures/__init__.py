"""Explains an export or a lowering that threw.

`place` reads the exception for a node and a line, and `summary` says in a sentence what went wrong. `replay`
repeats the user's calls on another program, so that `inquiry` can shrink the program and try cures.
`tracing` and `writes` try two kinds of cause. `preparation` is for `quantize_` and calibrations.
"""
