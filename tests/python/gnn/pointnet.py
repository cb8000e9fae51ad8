"""PointNet++ the way that PyG users write it: nothing in it knows the batch size or the number of edges."""

import torch
from torch import nn
from torch_geometric.nn import MLP, PointNetConv, fps, global_max_pool, knn_interpolate, radius


class Abstraction(nn.Module):
    def __init__(self, ratio, reach, widths, random_start):
        super().__init__()
        self.ratio, self.reach, self.random_start = ratio, reach, random_start
        self.conv = PointNetConv(MLP(widths), add_self_loops=False)

    def forward(self, x, pos, batch):
        kept = fps(pos, batch, ratio=self.ratio, random_start=self.random_start)
        centre, member = radius(pos, pos[kept], self.reach, batch, batch[kept], max_num_neighbors=64)
        features = (x, None if x is None else x[kept])
        return self.conv(features, (pos, pos[kept]), torch.stack([member, centre])), pos[kept], batch[kept]


class PointNet2(nn.Module):
    """Yields a class for each cloud, and features for each point."""

    def __init__(self, random_start=True):
        super().__init__()
        self.fine = Abstraction(0.5, 0.3, [3, 16, 16], random_start)
        self.coarse = Abstraction(0.25, 0.6, [16 + 3, 32, 32], random_start)
        self.whole = MLP([32 + 3, 64])
        self.head = MLP([64, 32, 10], dropout=0.5, norm=None)

    def forward(self, pos, batch):
        x, centres, graphs = self.coarse(*self.fine(None, pos, batch))
        pooled = global_max_pool(self.whole(torch.cat([x, centres], dim=1)), graphs)
        return self.head(pooled).log_softmax(dim=-1), knn_interpolate(x, centres, pos, graphs, batch)


def clouds(seed):
    positions = torch.rand(2 * 96, 3, generator=torch.Generator().manual_seed(seed))
    return positions, torch.arange(2).repeat_interleave(96)
