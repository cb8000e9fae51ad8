"""Runs a built program in ExecuTorch's runtime, and finds the node at which it fails or goes wrong.

`process` and `worker` run it, `agreement` says whether its outputs are right, `narrowing` finds the node, and
`trial` turns that into findings. `options` tries a partitioner's option, and `buffers` needs no run.
"""
