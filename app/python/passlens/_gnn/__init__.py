"""Exports PyTorch Geometric models with static shapes. engine/gnn holds the passes that finish the job."""
