"""Judges what a quantized or built program computes against the user's model in float.

`verdict` says when a score is too poor, `divergence` finds the line at which two graphs part,
`python_state` finds state that the export lost, and `comparison` puts these together for a built program.
"""
