"""What a stage says about how its call ended: an exception, or a partitioner's verdicts."""

import traceback
from typing import Any

from passlens._recording.refusals import Hearing, Refusals

_BOOKKEEPING = ("getitem", "executorch_call_delegate")


def follows_from(error: BaseException | None, cause: BaseException | None) -> bool:
    """Pass managers wrap the exception of a pass in one of their own."""
    seen = set()
    while error is not None and error is not cause and id(error) not in seen:
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return error is not None and error is cause


def failure(error: BaseException) -> dict[str, str]:
    return {
        "message": f"{type(error).__name__}: {error}",
        "traceback": "".join(traceback.format_exception(error)),
    }


def partitioning(
    partitioner: Any, result: Any, refusals: Refusals, hearing: Hearing | None
) -> dict[str, Any]:
    nodes = [node for node in result.tagged_exported_program.graph.nodes if node.op.startswith("call_")]
    tags = {node: node.meta.get("delegation_tag") for node in nodes}
    refused = [node for node in nodes if tags[node] not in result.partition_tags]
    refused = [node for node in refused if getattr(node.target, "__name__", "") not in _BOOKKEEPING]
    specs = [*result.partition_tags.values(), getattr(partitioner, "delegation_spec", None)]
    return {
        "verdicts": {
            node.name: str(tag) if tag in result.partition_tags else None for node, tag in tags.items()
        },
        "refusals": refusals.explain(partitioner, hearing or Hearing(), refused) or None,
        "backend": getattr(specs[0], "backend_id", None),
    }
