"""Exports that fail, or that do other than they were asked to, and passes whose message names an operator."""

import pytest
import torch
from executorch.exir import to_edge
from recorded import cause, targets
from torch import nn
from torch.export import Dim, draft_export, export


class Branches(nn.Module):
    def forward(self, x):
        y = x.relu()
        if y.sum() > 1:  # cause
            return y * 2
        return y


class Inverts(nn.Module):
    def forward(self, x):
        y = x.sin()
        y = torch.linalg.inv(y)  # cause
        return y.relu()


class AddsRows(nn.Module):
    def forward(self, x):
        y = x.sin()
        return y + torch.ones(5, 1)  # cause


def failing(function):
    def run():
        with pytest.raises(Exception, match=r"(?i)data-dependent|Core ATen"):
            function()

    return run


@pytest.mark.parametrize("strict", [False, True])
def test_a_failed_export_has_its_graph_so_far_and_the_line(record, strict):
    [stage] = record(failing(lambda: export(Branches(), (torch.ones(3),), strict=strict))).stages
    assert "relu" in targets(stage)[0]
    assert stage["error"]["source"] == cause(Branches.forward)
    assert stage["error"]["node"] == list(stage["state"]["main"])[-2]


def test_a_verifier_names_an_operator(record):
    error = record(failing(lambda: to_edge(export(Inverts(), (torch.eye(2),))))).stage("to_edge")["error"]
    assert (error["node"], error["source"]) == ("linalg_inv_ex", cause(Inverts.forward))


def test_draft_export_says_what_it_guessed(record):
    recording = record(lambda: draft_export(Branches(), (torch.ones(3),)))
    assert recording.names() == ["draft_export"]
    assert [(each["rule"], each["source"]) for each in recording.findings()] == [
        ("draft-guess", cause(Branches.forward))
    ]


def test_only_the_size_that_was_fixed_is_reported_and_only_once(record):
    shapes = {"x": {0: Dim.AUTO, 1: Dim.AUTO}}
    recording = record(
        lambda: export(AddsRows(), (torch.ones(5, 3),), dynamic_shapes=shapes).run_decompositions()
    )
    [finding] = recording.findings()
    assert (finding["rule"], finding["source"]) == ("frozen-size", cause(AddsRows.forward))
    assert finding["message"].startswith("Dimension 0 of the input x is marked Dim.AUTO, but was fixed to 5.")


def test_an_example_of_size_one_fixes_the_size(record):
    [finding] = record(
        lambda: export(nn.ReLU(), (torch.ones(1, 3),), dynamic_shapes=((Dim.AUTO, None),))
    ).findings()
    assert "at least 2" in finding["remedy"]
