import importlib.util
import os
import subprocess

import pytest
import torch

import reference

pytest.register_assert_rewrite("harness")


@pytest.fixture(scope="session")
def pyg_values(tmp_path_factory):
    """By model, its weights and what PyG 2.7 with torch_cluster computes with them."""
    if importlib.util.find_spec("torch_cluster"):
        return reference.compute()
    path = tmp_path_factory.mktemp("reference") / "values.pt"
    python = os.environ["PASSLENS_REFERENCE_PYTHON"]
    subprocess.run([python, reference.__file__, path], check=True, timeout=600)
    return torch.load(path, weights_only=True)


@pytest.fixture
def before(tmp_path):
    return tmp_path / "before.pt2"
