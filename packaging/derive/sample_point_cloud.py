"""Writes point-cloud.pt2 . Run it under PyTorch 2.7, whose files later versions load."""

import zipfile
from io import BytesIO
from pathlib import Path

import torch
import torch_geometric
from torch import Tensor, nn
from torch_geometric.nn import EdgeConv, global_max_pool, knn_graph

import passlens

SAMPLE = Path(__file__).parents[2] / "resources/samples/point-cloud.pt2"


class FourierFeatures(nn.Module):
    def forward(self, pos: Tensor) -> Tensor:
        octaves = torch.arange(4, dtype=torch.float32)
        return (pos.unsqueeze(-1) * octaves.exp2()).sin().flatten(1)


class PointCloudClassifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = FourierFeatures()
        self.conv = EdgeConv(nn.Sequential(nn.Linear(24, 16), nn.ReLU()))
        self.norm = torch_geometric.nn.InstanceNorm(16)
        self.head = nn.Linear(16, 10)

    def forward(self, pos: Tensor, batch: Tensor) -> Tensor:
        x = self.encode(pos)
        edges = knn_graph(pos, 6, batch)
        x = self.norm(self.conv(x, edges), batch)
        return self.head(global_max_pool(x, batch))


def main() -> None:
    torch.manual_seed(0)
    inputs = (torch.rand(64, 3), (torch.arange(64) >= 28).long())
    with passlens.substitutions(batch_size=2):
        program = torch.export.export(PointCloudClassifier().eval(), inputs, strict=False)
    saved = BytesIO()
    torch.export.save(program, saved)

    # Stack traces hold absolute paths, which mean nothing on another machine.
    here = Path(__file__).resolve().parent
    folders = (here, *(Path(module.__file__).parents[1] for module in (torch, torch_geometric, passlens)))
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(SAMPLE, "w") as target:
        for member in source.namelist():
            content = source.read(member)
            for folder in folders if member.endswith(".json") else ():
                content = content.replace(f"{folder}/".encode(), b"")
            target.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
