"""View and rewrite exported programs, record an export, and export graph networks with static shapes.

`view()` opens the window on a graph, and `run()` returns a program rewritten by passes. Both call the
programs `passlens` and `passlens-cli`, which are installed separately.

Inside `record()`, the graph after each pass goes to a file that the window and `passlens-cli` open.

`extract()` and `reduce()` cut a small program out of a large one, to send with a bug report.

Inside `substitutions()`, each PyTorch Geometric call whose result depends on the data exports as one opaque
`passlens.*` node, which `passlens-cli run --passes static-shapes` rewrites into ATen operators. Importing
this package registers those operators, so that `torch.export.load` accepts a file that holds them.
"""

from passlens._gnn.scope import replace, restore, substitutions
from passlens._programs import Error
from passlens._recording import record, snapshot
from passlens._repro import extract, reduce
from passlens._run import PassWarning, run
from passlens._view import view

__all__ = [
    "Error",
    "PassWarning",
    "extract",
    "record",
    "reduce",
    "replace",
    "restore",
    "run",
    "snapshot",
    "substitutions",
    "view",
]
