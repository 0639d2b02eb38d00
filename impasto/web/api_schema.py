"""What the OpenAPI schema says of every call."""

from typing import Any

REFUSAL = {
    "description": "Refused. `detail` says why, or each wrong field is named with its causes.",
    "content": {
        "application/json": {
            "schema": {"type": "object", "properties": {"detail": {"type": "string"}}}
        }
    },
}


def add_refusals(result: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"]["4XX"] = REFUSAL
    return result
