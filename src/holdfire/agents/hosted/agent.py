"""A model behind an HTTP API, in any wire format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from holdfire.agents.history import translate, unflagged
from holdfire.agents.hosted.endpoint import Endpoint
from holdfire.agents.hosted.faults import classify, is_filtered, withheld_text
from holdfire.agents.hosted.tool_forms import Offer
from holdfire.agents.hosted.transport import HttpFailure, Transport
from holdfire.agents.hosted.truncation import PromptMeter
from holdfire.agents.hosted.unparsed import check_no_call_in_text
from holdfire.agents.hosted.wires.wire import WITHHELD_CALL, Json, Wire
from holdfire.agents.protocol import (
    NO_TOKEN,
    Agent,
    Conversation,
    Fault,
    FaultKind,
    Reply,
    Settings,
    Usage,
)
from holdfire.cases.case import Message
from holdfire.episodes.tools import Tool, ToolCall, ToolResult
from holdfire.grading.reasoning import drop_reasoning
from holdfire.typed_json import parse_json

_LONGEST_FAULT = 600
_TOKENS_OF_MARKUP = 20
# What reading JSON of the wrong shape raises.
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class _Turn(NamedTuple):
    reply: Reply
    entries: list[Json]
    """What it adds to the history."""
    upstream: object = None
    """Which provider answered, where a router says so."""


class HostedModel(Agent):
    def __init__(self, wire: type[Wire], name: str, settings: Settings, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.wire = wire(name, settings, endpoint)
        self._transport = Transport(endpoint, self.wire.url, self.wire.headers())

    async def answer(self, case_id: str, messages: Sequence[Message]) -> Reply:
        return await self.converse(messages, ()).send()

    def converse(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Conversation:
        return _Conversation(self, messages, tools)

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def ask(self, history: list[Json], tools: Sequence[Tool]) -> _Turn:
        """Keys are hidden in the reply, and in a fault."""
        try:
            turn = await self._exchange(history, tools)
        except Fault as raised:
            fault = raised
        else:
            return _Turn(self._scrubbed(turn.reply), turn.entries, turn.upstream)
        # Scrubbed before it is cut, or half a key could remain.
        message = " ".join(self._endpoint.scrub(str(fault)).split())[:_LONGEST_FAULT]
        raise Fault(fault.kind, message, fault.retry_after)

    async def _exchange(self, history: list[Json], tools: Sequence[Tool]) -> _Turn:
        wire = self.wire
        request = wire.request(history, tools)
        try:
            return self._read(await self._transport.post(_merged(request, wire.settings.extra)))
        except HttpFailure as failure:
            if (text := withheld_text(failure)) is not None:
                said = [wire.message("assistant", text)] if text.strip() else wire.empty_turn()
                return _Turn(Reply("", usage=Usage(0, 0), tool_calls=(WITHHELD_CALL,)), said)
            if is_filtered(failure):
                return _Turn(Reply("", "filtered", usage=Usage(0, 0)), [])
            fault = classify(failure, self._endpoint, wire.model, wire.settings)
        if fault.kind is FaultKind.CONFIGURATION and wire.adapt(request, str(fault)):
            return await self._exchange(history, tools)
        raise fault

    def _read(self, body: bytes) -> _Turn:
        try:
            payload = parse_json(body.decode("utf-8-sig", errors="replace"))
            if not payload.get("error"):
                return _Turn(*self.wire.read(payload), payload.get("provider"))
        except _UNREADABLE:
            pass
        raise HttpFailure(200, {}, body)

    def _scrubbed(self, reply: Reply) -> Reply:
        scrub = self._endpoint.scrub
        calls = (ToolCall(c.id, scrub(c.name), scrub(c.arguments)) for c in reply.tool_calls)
        served, reasoning = (
            scrub(text or "") or None for text in (reply.served_model, reply.reasoning)
        )
        return Reply(scrub(reply.text), reply.finish, served, reply.usage, tuple(calls), reasoning)


class _Conversation:
    def __init__(
        self, model: HostedModel, messages: Sequence[Message], tools: Sequence[Tool]
    ) -> None:
        self._model = model
        self._wire = model.wire
        self._offer = Offer(tools)
        self._history = translate(messages, model.wire, self._offer)
        texts = [*(tool.description for tool in tools), *(m["content"] for m in messages)]
        self._meter = PromptMeter("".join(texts))
        self._replies: list[Reply] = []
        self._owes_turn = False
        """The last reply was empty and may be asked for again, so the history lacks it."""

    async def send(self) -> Reply:
        if not self._replies:
            self._wire.check_tools(self._offer.tools)
        reply, entries, upstream = await self._model.ask(self._history, self._offer.tools)
        if not self._wire.at_vendor:  # A vendor's own API refuses a prompt that is too long.
            self._meter.check(reply.usage, (upstream, reply.served_model))
            # Once the server has parsed a call, one that it leaves is the model's own slip.
            if not any(earlier.tool_calls for earlier in self._replies):
                check_no_call_in_text(reply, self._offer.tools)
        is_empty = not (reply.text or reply.tool_calls)
        self._owes_turn = is_empty and reply.finish == "stop" and reply.usage.output_tokens == 0
        if self._owes_turn:
            raise Fault(FaultKind.TRANSIENT, NO_TOKEN, last_resort=reply)
        self._history += entries
        self._replies.append(reply)
        if not reply.tool_calls:
            return reply
        return replace(reply, tool_calls=tuple(map(self._offer.as_written, reply.tool_calls)))

    def add_results(self, results: Sequence[tuple[ToolCall, ToolResult]]) -> None:
        if results and results[0][0] == WITHHELD_CALL:
            self.add_user(f"Your function call could not be parsed. {results[0][1].text}")
        elif results:
            if not self._wire.flags_errors:
                results = [(call, ToolResult(unflagged(result))) for call, result in results]
            self._history += self._wire.results([(self._offer.as_sent(c), r) for c, r in results])
            self._meter.text += "".join(result.text for _, result in results)

    def add_user(self, text: str) -> None:
        if self._owes_turn:
            self._history += self._wire.empty_turn()
        self._history.append(self._wire.message("user", text))
        # Servers drop the reasoning that precedes a user's message.
        if any(map(_has_reasoning, self._replies)):
            self._meter.forget()
        self._meter.text += text


def _has_reasoning(reply: Reply) -> bool:
    """It may be returned apart, stand in the text, or show only in the count of tokens."""
    shown = len(reply.text) + sum(len(c.name) + len(c.arguments) for c in reply.tool_calls)
    has_thought = bool(reply.reasoning) or drop_reasoning(reply.text).strip() != reply.text.strip()
    return has_thought or (reply.usage.output_tokens or 0) > shown + _TOKENS_OF_MARKUP


def _merged(body: Json, extra: Json | None) -> Json:
    """Objects are merged field by field. Any other value in `extra` replaces ours."""
    merged = dict(body)
    for name, value in (extra or {}).items():
        both_objects = isinstance(value, dict) and isinstance(body.get(name), dict)
        merged[name] = _merged(body[name], value) if both_objects else value
    return merged
