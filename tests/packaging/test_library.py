"""find_package(passlens), as the example uses it."""

import shutil

import torch


def test_example_adds_a_pass(build, user, tmp_path):
    prefix = tmp_path / "prefix"
    user("cmake", "--install", build, "--prefix", prefix)
    shutil.copytree(prefix / "share/doc/passlens-cli/examples/own-pass", tmp_path / "example")
    user("cmake", "-S", "example", "-B", "built", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    user("cmake", "--build", "built")

    class Model(torch.nn.Module):
        def forward(self, x):
            return -x + torch.arange(4, dtype=torch.float32)

    x = torch.randn(4)
    torch.export.save(torch.export.export(Model(), (x,)), tmp_path / "before.pt2")
    assert (
        "neg is now a multiplication" in user(tmp_path / "built/own-pass", "before.pt2", "after.pt2").stdout
    )
    program = torch.export.load(tmp_path / "after.pt2")
    called = [str(node.target) for node in program.graph.nodes if node.op == "call_function"]
    assert called == ["aten.mul.Scalar", "aten.arange.start_step", "aten.add.Tensor"]
    assert torch.equal(program.module()(x), Model()(x))

    # No header is installed that the example does not need.
    used = user("ninja", "-C", "built", "-t", "deps").stdout
    assert [path for path in prefix.glob("include/**/*.h") if str(path) not in used] == []
