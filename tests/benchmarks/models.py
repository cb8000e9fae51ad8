"""Models for the benchmark: two that stand in for a user's, and larger copies of any `.pt2`."""

import json
import re
import shutil
import zipfile

import torch
from torch import nn


class Unrolled(nn.Module):
    """A loop that export flattens: 12,500 nodes without modules, and 2,500 float aranges."""

    def forward(self, x, gate):
        state = x
        for _ in range(2500):
            state = (state * gate + x).tanh() - torch.arange(4, dtype=torch.float32)
        return state


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(16, 2, 32, batch_first=True) for _ in range(80)
        )

    def forward(self, x):
        x = x + torch.arange(16, dtype=torch.float32)
        for layer in self.layers:
            x = layer(x)
        return x


def export_defaults(folder):
    paths = [folder / "transformer-80-core.pt2", folder / "unrolled.pt2"]
    torch.export.save(
        torch.export.export(Transformer().eval(), (torch.rand(1, 8, 16),)).run_decompositions(), paths[0]
    )
    torch.export.save(torch.export.export(Unrolled(), (torch.rand(4), torch.rand(4))), paths[1])
    return paths


def repeated(source, target, times):
    """Copies of the graph side by side, which share its inputs. PyTorch would not load the result."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            data = old.read(member)
            if member.endswith("/models/model.json"):
                program = json.loads(data)
                repeat_graph(program["graph_module"]["graph"], times)
                data = json.dumps(program)
            new.writestr(member, data)
    return target


def repeat_graph(graph, times):
    inputs = {each["as_tensor"]["name"] for each in graph["inputs"] if "as_tensor" in each}
    results = set(graph["tensor_values"]) - inputs
    text = json.dumps([graph["nodes"], graph["outputs"]])
    for copy in range(1, times):
        prefix = f"c{copy}_"
        renamed = re.sub(
            r'((?:"as_tensor": \{|\[\{|\}, \{|null, )"name": ")(\w+)(?="\})',
            lambda match, prefix=prefix: match[1] + (prefix if match[2] in results else "") + match[2],
            text,
        )
        nodes, outputs = json.loads(renamed.replace("L__self__", prefix))
        graph["nodes"] += nodes
        graph["outputs"] += outputs
        graph["tensor_values"] |= {prefix + name: graph["tensor_values"][name] for name in results}


def with_weights(source, target, gigabytes):
    """The model with one more weight of that size, which takes Zip64."""
    shutil.copyfile(source, target)
    with zipfile.ZipFile(target, "a") as archive:
        root = archive.namelist()[0].partition("/")[0]
        with archive.open(f"{root}/data/weights/huge", "w", force_zip64=True) as member:
            for _ in range(gigabytes * 64):
                member.write(bytes(16 << 20))
    return target
