"""What a stage says about how its call ended: an exception, or a partitioner's verdicts."""

import traceback
from typing import Any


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


def verdicts(result: Any) -> dict[str, str | None]:
    nodes = (node for node in result.tagged_exported_program.graph.nodes if node.op.startswith("call_"))
    tags = {node.name: node.meta.get("delegation_tag") for node in nodes}
    return {name: str(tag) if tag in result.partition_tags else None for name, tag in tags.items()}
