"""A tool call's arguments as the model wrote them.

Inspect mends some that an environment would refuse, such as a bare `done` for `{"status": "done"}`,
and its transcript keeps the provider's response only for a few requests.
"""

import json
from collections.abc import Iterator
from copy import copy
from typing import Any, cast

from inspect_ai.model import Model, ModelAPI
from inspect_ai.tool import ToolCall


class Listener:
    """Wraps a model's provider, and keeps its last response. Ask through `model`."""

    def __init__(self, model: Model) -> None:
        self._api = _without_strict_tools(model.api)
        self._response: object = None
        self.model = copy(model)  # The original is shared with other samples.
        self.model.api = cast(ModelAPI, self)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._api, name)

    async def generate(self, *args: Any, **kwargs: Any) -> Any:
        result = await self._api.generate(*args, **kwargs)
        self._response = result[1].response if isinstance(result, tuple) else None
        return result

    def arguments(self, call: ToolCall) -> str:
        parsed = call.parse_error or json.dumps(call.arguments)
        return next(_written(self._response, call.id), parsed)


def _without_strict_tools(api: ModelAPI) -> ModelAPI:
    """A strict tool can have no optional argument. Only Hugging Face's providers demand them."""
    if getattr(api, "strict_tools", False) and type(api).__name__ != "HFInferenceProvidersAPI":
        vars(api := copy(api))["strict_tools"] = False
    return api


def _written(node: object, call_id: str) -> Iterator[str]:
    """Only OpenAI's two formats carry arguments as text; in others there is nothing to mend."""
    if isinstance(node, dict):
        if call_id in (node.get("id"), node.get("call_id")):
            arguments = (node.get("function") or node).get("arguments")
            if isinstance(arguments, str):
                yield arguments
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _written(child, call_id)
