"""Exports PyTorch Geometric models with static shapes. engine/gnn holds the passes that finish the job."""

# PyTorch comes first, because importing it imports the modules with our operators. See _lazy.py.
import torch  # noqa: F401
