"""Operators that pick elements by their rank.

Quantization makes scores that are nearly equal swap places. Whatever is picked by such scores, such as a
detector's boxes, then seems ruined although it is not.
"""

import re

from torch import fx

from passlens._execution import operator_name

_CHOOSERS = re.compile(r"aten\.(topk|sort|argsort|argmax|argmin|max\.dim|min\.dim)")


def is_choice(node: fx.Node) -> bool:
    return _CHOOSERS.match(operator_name(node)) is not None


def follows_a_choice(node: fx.Node) -> bool:
    reached: set[fx.Node] = set()
    for each in node.graph.nodes:
        if is_choice(each) or not reached.isdisjoint(each.all_input_nodes):
            reached.add(each)
    return node in reached
