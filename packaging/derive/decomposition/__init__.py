"""The parts of decompositions.py."""
