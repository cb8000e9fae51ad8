"""The limits in docs/limits.md, and models of extreme shapes that are within them."""

import json
import resource
import subprocess

import extremes
import pytest


@pytest.fixture
def confined(cli, tmp_path):
    """Runs passlens-cli in a scratch folder, with 2 GiB of address space and the given stack."""

    def run(*arguments, stack=8 << 20):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
            resource.setrlimit(resource.RLIMIT_STACK, (stack, stack))

        return subprocess.run(
            [cli, *arguments], cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True, check=False
        )

    return run


@pytest.fixture
def every_command(confined, tmp_path):
    def run(**limits):
        results = {}
        for name, arguments in extremes.commands("model.pt2").items():
            done = results[name] = confined(*arguments, **limits)
            assert done.returncode in (0, 1), (name, done.stderr)
            if arguments[0] == "print":
                with (tmp_path / "log.txt").open("a") as log:
                    log.write(done.stdout)
        assert "arange.default" not in results["print after"].stdout
        assert json.loads(results["diff"].stdout)["added"]
        return results

    return run


@pytest.mark.parametrize("name", extremes.PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(confined, tmp_path, name):
    write, cause = extremes.PAST_A_LIMIT[name]
    write(tmp_path / "input")
    done = confined("info", "input")
    (tmp_path / "input").unlink()
    assert done.returncode == 2
    assert "input: " in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize("shape", extremes.SHAPES)
def test_no_command_needs_stack_for_each_node(every_command, tmp_path, shape):
    """At 52 bytes a node, this is less than the usual 8 MiB are for 100,000 nodes."""
    extremes.save(tmp_path / "model.pt2", shape, 5000)
    every_command(stack=256 << 10)


def test_the_deepest_graphs_and_modules_together(every_command, tmp_path):
    extremes.save(tmp_path / "model.pt2", extremes.nested, 32, 200)
    assert len(every_command()["info"].stdout.split("body")) > 32


def test_a_size_that_is_nested_too_deep_is_shown_as_written(confined, tmp_path):
    graph = extremes.Graph()
    expression = "Add(" * 100_000 + "Symbol('s0')" + ", Integer(1))" * 100_000
    graph.values["x"] = {"dtype": 7, "sizes": [{"as_expr": {"expr_str": expression}}]}
    graph.archive(tmp_path / "model.pt2", "x")
    done = confined("info", "model.pt2", stack=256 << 10)
    assert done.returncode == 0
    assert "f32[Add(Add(" in done.stdout


def test_a_pass_that_edits_a_wide_node_too_often_is_stopped(confined, tmp_path):
    graph, inner = extremes.Graph(), extremes.Graph()
    body = {"as_graph": {"name": "body", "graph": inner.record(inner.arange())}}
    blocks = [
        graph.call("higher_order.wrap_with_set_grad_enabled", {"as_bool": True}, body, "x") for _ in range(50)
    ]
    graph.archive(tmp_path / "model.pt2", graph.cat(blocks + ["x"] * 100_000))
    done = confined("run", "model.pt2", "--passes", "inline-no-grad")
    assert done.returncode == 2
    assert "model.pt2: cat_50 has 100050 inputs, and inline-no-grad edits it too often" in done.stderr
