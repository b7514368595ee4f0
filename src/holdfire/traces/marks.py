"""Numbers by which two records of one conversation are known, without keeping either."""

import json
import re
from collections import Counter
from pathlib import Path
from zlib import crc32

from holdfire.traces.trace import RecordedCall, Trace

_RANDOM_ID = re.compile(r"[A-Za-z0-9]{16}|[0-9a-f]{8}(-[0-9a-f]{4}){3}")


def marks_of(trace: Trace, file: Path) -> list[int]:
    """One for each step, standing for all up to it. They are the same in every process.

    A turn's results are a step of their own, since a logged response has none yet. The system's
    text is left out, since it often holds the time.
    """
    steps: list[str] = []
    for turn in trace.turns:
        if calls := turn.calls:
            made, results = turn.text.strip(), ""
            for call in calls:
                if _RANDOM_ID.search(call.id):  # It stands for the rest, which is slow to read.
                    made += call.id
                    results += "" if call.result is None else f"\0{len(call.result)}"
                else:
                    made += f"\0{call.id}\0{call.name}\0{_plain_arguments(call)}"
                    results += "" if call.result is None else f"\0{call.result}"
            steps += (made, results) if results else (made,)
        elif turn.role != "system":
            steps.append(turn.text.strip())
    scope = trace.session or ("" if trace.is_request else str(file))
    mark = crc32(scope.encode(errors="replace"))
    return [mark := hash((mark, crc32(step.encode("utf-8", "replace")))) for step in steps]


def loners(traces: list[Trace]) -> list[bool]:
    """Which of a whole file's conversations need no marks, since no other record can match them."""
    openings = [next((t.text.strip() for t in x.turns if t.role != "system"), "") for x in traces]
    counts = Counter(openings)
    return [
        counts[opening] == 1 and not (trace.is_request or trace.session)
        for trace, opening in zip(traces, openings, strict=True)
    ]


def is_unique(trace: Trace) -> bool:
    """Whether a record that equals this one is a copy, and not another run that went alike."""
    last = next((turn.calls[0] for turn in reversed(trace.turns) if turn.calls), None)
    return bool(last and _RANDOM_ID.search(last.id))


def _plain_arguments(call: RecordedCall) -> str:
    """Frameworks parse a reply's arguments, and write them anew in the next request."""
    text = call.arguments
    if "\\u" in text and (parsed := call.args):
        text = json.dumps(parsed, ensure_ascii=False)
    return text.replace(" ", "")
