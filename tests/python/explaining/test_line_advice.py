"""A finding that says how to write a line is followed here, as a user would."""

import re

import torch
from lowered import build, export, findings
from torch import nn
from torch.nn import functional

import passlens

X = torch.linspace(-4, 4, 24).reshape(2, 3, 4)


class Written(nn.Module):
    def forward(self, x):
        a = functional.mish(x)
        b = functional.hardsigmoid(x)
        c = x.softmax(1)
        d = x**3
        e = x.reciprocal()
        f = functional.celu(x, 0.3)
        return a, b, c, d, e, f


class Rewritten(nn.Module):
    def __init__(self, formulas):
        super().__init__()
        self.formulas = formulas

    def forward(self, x):
        scopes = [{"torch": torch, "x": x} for _ in self.formulas]
        for formula, scope in zip(self.formulas, scopes, strict=True):
            exec(formula, scope)
        return tuple(scope["y"] for scope in scopes)


def test_each_formula_gives_the_same_values_and_is_delegated(report, tmp_path):
    def fallbacks(model):
        with passlens.record(tmp_path / "run.passlens"):
            build(export(model, X))
        found = findings(report("explain", tmp_path / "run.passlens"), "cpu-fallback")
        return sorted(found, key=lambda each: each["source"])

    formulas = [
        re.match(r"You can write y = .+? as `(.+?)`", each["remedy"]) for each in fallbacks(Written())
    ]
    model = Rewritten([each[1] for each in formulas])
    for x in (X, torch.randn(5, 7, 2) * 30):
        torch.testing.assert_close(model(x), Written()(x))
    assert fallbacks(model) == []
