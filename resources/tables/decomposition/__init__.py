"""The parts of derive_decompositions.py."""
