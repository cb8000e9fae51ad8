"""`python reference.py OUT` saves every model's weights, and what untouched PyG computes with them.

It needs torch_cluster. Tests under a PyG that cannot search for neighbours run it in another environment.
"""

import sys

import torch

import dgcnn
import models
import pointnet

SEEDS = (1, 2, 3)


@torch.no_grad()
def record(model, sample):
    return {"weights": model.state_dict(), "results": [model(*sample(seed)) for seed in SEEDS]}


def compute():
    torch.manual_seed(0)
    records = {name: record(models.build(name), models.graphs) for name in models.NAMES}
    records["pointnet++"] = record(pointnet.PointNet2(random_start=False).eval(), pointnet.clouds)
    records["dgcnn"] = record(dgcnn.DGCNN().eval(), pointnet.clouds)
    return records


if __name__ == "__main__":
    torch.save(compute(), sys.argv[1])
