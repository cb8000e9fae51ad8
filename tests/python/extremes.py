"""Models of extreme shapes, and files that are past a limit. For test_limits.py and benchmarks/limits.py."""

import json
import struct
import zipfile

FLOAT = {"dtype": 7, "sizes": [{"as_int": 4}], "strides": [{"as_int": 1}]}
PASSES = "replace-arange-args,static-shapes"


def tensor(name):
    return {"as_tensor": {"name": name}}


class Graph:
    def __init__(self):
        self.nodes, self.values = [], {"x": FLOAT}

    def call(self, target, *arguments, modules=""):
        name = f"{target.split('.')[1]}_{len(self.nodes)}"
        inputs = [tensor(each) if isinstance(each, str) else each for each in arguments]
        self.values[name] = FLOAT
        self.nodes.append(
            {
                "target": f"torch.ops.{target}",
                "inputs": [{"name": f"a{i}", "arg": each, "kind": 1} for i, each in enumerate(inputs)],
                "outputs": [tensor(name)],
                "metadata": {"nn_module_stack": modules},
                "is_hop_single_tensor_return": True,
                "name": name,
            }
        )
        return name

    def arange(self):
        return self.call("aten.arange.default", {"as_int": 4})

    def cat(self, names):
        return self.call("aten.cat.default", {"as_tensors": [{"name": name} for name in names]})

    def record(self, output):
        return {
            "inputs": [tensor("x")],
            "outputs": [tensor(output)],
            "nodes": self.nodes,
            "tensor_values": self.values,
        }

    def archive(self, path, output):
        signature = {"output_specs": [{"user_output": {"arg": tensor(output)}}]}
        module = {"graph": self.record(output), "signature": signature}
        archive(path, json.dumps({"graph_module": module, "schema_version": {"major": 8, "minor": 20}}))


def archive(path, text, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as file:
        file.writestr("model/models/model.json", text)


def chain(graph, count):
    last = graph.arange()
    for _ in range(count):
        last = graph.call("aten.relu.default", last)
    return last


def dead_chain(graph, count):
    chain(graph, count)
    return graph.arange()


def many_inputs_and_users(graph, count):
    source = graph.arange()
    return graph.cat([graph.call("aten.relu.default", source) for _ in range(count)])


def aranges_in_a_chain(graph, count):
    last = "x"
    for _ in range(count):
        last = graph.call("aten.add.Tensor", last, graph.arange())
    return last


def aranges_into_one_node(graph, count):
    return graph.cat([graph.arange() for _ in range(count)])


def many_modules(graph, count):
    last = graph.arange()
    for i in range(count):
        last = graph.call("aten.relu.default", last, modules=f"m{i // 4},layers.{i // 4},Layer")
    return last


SHAPES = [chain, dead_chain, many_inputs_and_users, aranges_in_a_chain, aranges_into_one_node, many_modules]


def nested(graph, depth, modules):
    """`depth` graphs inside one another, each inside `modules` numbered modules."""
    stack = ";".join(f"m{i},graph{depth}.{i},Module" for i in range(modules))
    last = graph.call("aten.add.Tensor", "x", graph.arange(), modules=stack)
    if depth == 0:
        return last
    inner = Graph()
    body = {"as_graph": {"name": "body", "graph": inner.record(nested(inner, depth - 1, modules))}}
    return graph.call("higher_order.wrap", body, last, modules=stack)


def save(path, shape, *arguments):
    graph = Graph()
    graph.archive(path, shape(graph, *arguments))
    return path


def commands(model):
    """Every command, by a short name. They run in this order in one folder, with `print` going to log.txt."""
    passes = [model, "--passes", PASSES]
    return {
        "info": ["info", model],
        "print": ["print", model],
        "run": ["run", *passes, "-o", "out.pt2"],
        "print after": ["print", "out.pt2"],
        "report": ["run", *passes, "--json", "--report", "out.html"],
        "diff": ["diff", model, "out.pt2", "--json"],
        "steps": ["steps", "log.txt", "--report", "out.html"],
        "history": ["history", model, "arange_0", "--passes", PASSES],
        **{f"check {target}": ["check", model, "--target", target] for target in ("enn", "qnn", "static")},
        "svg": ["render", *passes, "-o", "out.svg"],
        "dot": ["render", *passes, "--unfold", "-o", "out.dot"],
    }


def listing(argument):
    return f"graph():\n%x : [num_users=1] = placeholder[target=x]\nreturn {argument}\n"


def recording(*lines):
    return "".join(json.dumps(line) + "\n" for line in [{"passlens_recording": 1}, *lines])


def zip_bomb(path, mebibytes=64):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file,
        file.open("model/models/model.json", "w") as member,
    ):
        for _ in range(mebibytes):
            member.write(b"[0,0,0]," * (1 << 17))


def claimed_size(path):
    archive(path, "{}")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 0xF0000000)
    path.write_bytes(data)


def claimed_members(path):
    end = struct.pack("<4sQHHIIQQQQ", b"PK\6\6", 44, 45, 45, 0, 0, 1 << 40, 1 << 40, 4, 0)
    locator = struct.pack("<4sIQI", b"PK\6\7", 0, 4, 1)
    path.write_bytes(b"PK\3\4" + end + locator + b"PK\5\6" + b"\0" * 4 + b"\xff" * 12 + b"\0\0")


def sparse(path, start, size):
    with path.open("wb") as file:
        file.write(start.ljust(100))
        file.truncate(size)


def nested_listings(path):
    text = 'class body(torch.nn.Module):\ndef forward(self, x: "f32[4]"):\nbody = self.body\nreturn (x,)\n'
    path.write_text(text * 100_000)


def repeated_nodes(path):
    nodes = [{"name": "a", "op": "call_function", "args": [0] * 100_000}]
    path.write_text(
        recording({"stage": "s", "nodes": nodes, "graphs": [{"name": "main", "nodes": [0] * 100_000}]})
    )


def deep_type(path):
    nodes = [{"name": "x", "op": "placeholder", "type": "(" * 100_000 + ")" * 100_000}]
    path.write_text(recording({"stage": "s", "nodes": nodes, "graphs": [{"name": "main", "nodes": [0]}]}))


DEEP = "[" * 1_000_000 + "]" * 1_000_000

# Each writes a file, and has the words with which that is refused.
PAST_A_LIMIT = {
    "zip bomb": (zip_bomb, "250 times its packed size"),
    "claimed size": (claimed_size, "the limit is 1024 MiB"),
    "claimed members": (claimed_members, "the archive"),
    "many values": (lambda path: archive(path, "[" + "0," * 50_000_000 + "0]"), "50 million values"),
    "deep JSON": (lambda path: archive(path, DEEP), "nested more than 256"),
    "deep graphs": (lambda path: save(path, nested, 60, 1), "nested more than 256"),
    "deep modules": (lambda path: save(path, nested, 0, 100_000), "modules nested more than 200"),
    "long text": (lambda path: sparse(path, b"graph():", 1 << 30), "512 MiB"),
    "deep literal": (lambda path: path.write_text(listing(DEEP)), "brackets are nested more than 32"),
    "deep printed graphs": (nested_listings, "graphs are nested more than 32"),
    "long recording": (lambda path: sparse(path, b'{"passlens_recording": 1}', 1 << 32), "1024 MiB"),
    "deep recording": (lambda path: path.write_text(recording() + DEEP + "\n"), "nested more than 256"),
    "deep type": (deep_type, "brackets are nested more than 32"),
    "repeated nodes": (repeated_nodes, "1000 times the size of the file"),
}
