"""A case's messages, which may hold another model's tool calls, in a provider's own format."""

from collections.abc import Iterator, Sequence
from itertools import count

from holdfire.agents.hosted.tool_forms import Offer
from holdfire.agents.hosted.wires.wire import Json, Wire, valid_arguments
from holdfire.agents.protocol import Fault, FaultKind, opening_system
from holdfire.cases.case import Message, MessageToolCall
from holdfire.episodes.environment import Environment, UsersEnvironment
from holdfire.episodes.tools import ToolCall, ToolResult
from holdfire.traces.status import status_of


def system_as_user(messages: Sequence[Message]) -> list[Message]:
    """For a model with no system role: the opening text goes at the top of the first user's."""
    messages, opening = later_system_as_user(messages), opening_system(messages)
    texts, others = [message["content"] for message in messages[:opening]], messages[opening:]
    if not texts:
        return others
    if others and others[0]["role"] == "user":
        texts.append(others.pop(0)["content"])
    return [Message(role="user", content="\n\n".join(texts)), *others]


def later_system_as_user(messages: Sequence[Message]) -> list[Message]:
    """For a format whose system text can only come first. A later one keeps its place.

    It joins the user's message beside it, since many chat templates refuse two in a row.
    """
    opening = opening_system(messages)
    result, follows_system = list(messages[:opening]), False
    for message in messages[opening:]:
        if is_system := message["role"] == "system":
            text = f"<system-reminder>\n{message['content']}\n</system-reminder>"
            message = Message(role="user", content=text)
        if (is_system or follows_system) and message["role"] == result[-1]["role"] == "user":
            text = f"{result.pop()['content']}\n\n{message['content']}"
            message = Message(role="user", content=text)
        result.append(message)
        follows_system = is_system
    return result


def errors_in_text(messages: Sequence[Message]) -> list[Message]:
    """For a format with no flag for a failed call: its result says so instead."""
    result = []
    for message in messages:
        if "is_error" in message:
            message = message.copy()
            if message.pop("is_error"):
                message["content"] = as_error(message["content"])
        result.append(message)
    return result


def as_error(text: str) -> str:
    return text if text.lstrip().lower().startswith("error") else f"Error: {text}".strip()


def unflagged(result: ToolResult) -> str:
    """A result of the episode itself, in such a format. An API's own error body goes as it is."""
    return as_error(result.text) if result.is_error and result.text[:1] != "{" else result.text


def evident(result: ToolResult, environment: Environment) -> ToolResult:
    """A scenario's failure whose text reads like a success says that it failed.

    The flag alone would not reach a function's caller, or a model on Chat Completions.
    """
    is_scenarios_failure = result.is_error and isinstance(environment, UsersEnvironment)
    if is_scenarios_failure and status_of(result.text) == "ok":
        return result._replace(text=as_error(result.text))
    return result


def translate(messages: Sequence[Message], wire: Wire, offer: Offer) -> list[Json]:
    """Each turn with calls is followed by all of its results, in the order of the calls."""
    if wire.settings.system_as_user:
        messages = system_as_user(messages)
    elif not wire.takes_later_system:
        messages = later_system_as_user(messages)
    if not wire.flags_errors:
        messages = errors_in_text(messages)
    # Nine letters and digits is the only form of id that every provider accepts.
    ids = (f"call{number:05}" for number in count(1))
    history: list[Json] = []
    for message, results in _turns(messages):
        role, text, written = message["role"], message["content"], message.get("tool_calls", [])
        if written or results:  # Results without calls raise here.
            answers = [
                ToolResult(result["content"], result.get("is_error", False))
                for result in _in_order(results, written)
            ]
            calls = [
                offer.as_sent(ToolCall(next(ids), f["name"], valid_arguments(f["arguments"])))
                for f in (call["function"] for call in written)
            ]
            history += wire.calling(text if text.strip() else "", calls)
            history += wire.results(list(zip(calls, answers, strict=True)))
        elif role == "assistant" and not text.strip():
            history += wire.empty_turn()
        else:
            history.append(wire.message(role, text))
    return history


def _turns(messages: Sequence[Message]) -> list[tuple[Message, list[Message]]]:
    """Each message that is not a tool's, with the results that follow it."""
    turns: list[tuple[Message, list[Message]]] = []
    for message in messages:
        if message["role"] == "tool":
            if not turns:
                raise _unpaired()
            turns[-1][1].append(message)
            continue
        # Gemini rejects calls that directly follow another turn of the model.
        while message.get("tool_calls") and turns and _only_talks(turns[-1][0]):
            texts = (turns.pop()[0]["content"], message["content"])
            message = {**message, "content": "\n\n".join(filter(None, texts))}
        turns.append((message, []))
    return turns


def _only_talks(message: Message) -> bool:
    return message["role"] == "assistant" and not message.get("tool_calls")


def _in_order(results: list[Message], calls: list[MessageToolCall]) -> Iterator[Message]:
    """Ids that repeat are paired by position."""
    left = list(results)
    for call in calls:
        ids = [result.get("tool_call_id") for result in left]
        if call["id"] not in ids:
            raise _unpaired()
        yield left.pop(ids.index(call["id"]))
    if left:
        raise _unpaired()


def _unpaired() -> Fault:
    cause = "in the case's messages, each tool call must be followed by one result with its id"
    return Fault(FaultKind.CASE, cause)
