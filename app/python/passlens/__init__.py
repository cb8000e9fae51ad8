"""Record an export, and export graph networks with static shapes.

Inside `record()`, the graph after each pass goes to a file that the window and `passlens-cli` open.

Inside `substitutions()`, each PyTorch Geometric call whose result depends on the data exports as one opaque
`passlens.*` node, which `passlens-cli run --passes static-shapes` rewrites into ATen operators. Importing
this package registers those operators, so that `torch.export.load` accepts a file that holds them.
"""

from passlens._recording import record, snapshot
from passlens._scope import replace, restore, substitutions

__all__ = ["record", "replace", "restore", "snapshot", "substitutions"]
