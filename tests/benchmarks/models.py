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


def edited(source, target, edit):
    """A copy whose top graph `edit` has changed in place. PyTorch would not load it."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            data = old.read(member)
            if member.endswith("/models/model.json"):
                program = json.loads(data)
                edit(program["graph_module"]["graph"])
                data = json.dumps(program)
            new.writestr(member, data)


def with_prefix(graph, prefix):
    """The graph's nodes, outputs and their values, with every computed name changed."""
    inputs = {each["as_tensor"]["name"] for each in graph["inputs"] if "as_tensor" in each}
    results = set(graph["tensor_values"]) - inputs
    text = re.sub(
        r'((?:"as_tensor": \{|\[\{|\}, \{|null, )"name": ")(\w+)(?="\})',
        lambda match: match[1] + (prefix if match[2] in results else "") + match[2],
        json.dumps([graph["nodes"], graph["outputs"]]),
    )
    values = {prefix + name: graph["tensor_values"][name] for name in results}
    return *json.loads(text.replace("L__self__", prefix)), values


def repeated(source, target, times):
    """Copies of the graph side by side, which share its inputs."""

    def repeat(graph):
        for nodes, outputs, values in [with_prefix(graph, f"c{copy}_") for copy in range(1, times)]:
            graph["nodes"] += nodes
            graph["outputs"] += outputs
            graph["tensor_values"] |= values

    edited(source, target, repeat)


def renamed_and_rewritten(source, target):
    """Every computed node has another name, and every tenth another operator."""

    def rewrite(graph):
        graph["nodes"], graph["outputs"], values = with_prefix(graph, "new_")
        graph["tensor_values"] |= values
        for node in graph["nodes"][::10]:
            node["target"] += "_other"

    edited(source, target, rewrite)


def with_weights(source, target, gigabytes):
    """The model with one more weight of that size, which takes Zip64."""
    shutil.copyfile(source, target)
    with zipfile.ZipFile(target, "a") as archive:
        root = archive.namelist()[0].partition("/")[0]
        with archive.open(f"{root}/data/weights/huge", "w", force_zip64=True) as member:
            for _ in range(gigabytes * 64):
                member.write(bytes(16 << 20))
    return target
