"""A DGCNN classifier, as one writes it in PyG."""

import torch
from torch_geometric.nn import MLP, DynamicEdgeConv, global_max_pool


class DGCNN(torch.nn.Module):
    def __init__(self, k=20):
        super().__init__()
        self.first = DynamicEdgeConv(MLP([2 * 3, 64, 64, 64]), k, "max")
        self.second = DynamicEdgeConv(MLP([2 * 64, 128]), k, "max")
        self.mix = torch.nn.Linear(64 + 128, 256)
        self.head = MLP([256, 128, 10], dropout=0.5, norm=None)

    def forward(self, pos, batch):
        near = self.first(pos, batch)
        far = self.second(near, batch)
        return self.head(global_max_pool(self.mix(torch.cat([near, far], dim=1)), batch)).log_softmax(dim=1)
