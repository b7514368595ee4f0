"""The engine, which keeps indexes, against a reading of the manual that keeps nothing."""

import random
from collections import Counter
from typing import NamedTuple

from holdfire.rules.check import Rules, check_trace
from holdfire.rules.fields import RulesFile
from holdfire.traces.formats.messages import as_messages
from holdfire.traces.trace import RecordedCall, Trace, Turn

RESULTS = {'{"v": 1}': "ok", "{}": "ok", "Error: no": "failed", "Timed out": "unknown"}
STATUSES = ["ok", "failed", "unknown", "pending"]


class Event(NamedTuple):
    n: int
    turn: int
    user: int
    text: str
    call: RecordedCall | None


def both(*truths):
    """None is undecided."""
    return False if False in truths else None if None in truths else True


def negated(truth):
    return None if truth is None else not truth


def status(earlier, judged):
    if earlier.turn == judged.turn:
        return "pending"
    return RESULTS[earlier.call.result] if earlier.call else "ok"


def has_value(e, g):
    """`g.found && g.result.v == 1`, where only one result has that field."""
    if not g:
        return False
    return True if status(g[-1], e) != "pending" and g[-1].call.result == '{"v": 1}' else None


WHENS = {
    "g.found": lambda e, g: bool(g),
    "g.status == 'unknown'": lambda e, g: bool(g) and status(g[-1], e) == "unknown",
    "g.n > user.n": lambda e, g: bool(g) and g[-1].n > e.user,
    "g.found && g.result.v == 1": has_value,
    "size(g) == 2": lambda e, g: len(g) == 2,
    "sum(g.map(c, c.args.x)) > 2": lambda e, g: sum(c.call.args["x"] for c in g) > 2,
}


def earlier_ones(pattern, judged, events, default=STATUSES):
    """Each earlier event that matches or is undecided, with which of the two."""
    same, found = pattern.get("same"), []
    for each in events:
        if (
            each.n < judged.n
            and status(each, judged) in pattern.get("status", {"any": default})["any"]
        ):
            if same and not each.call:
                continue
            if same == "*" and (each.call.name, each.call.args) != (
                judged.call.name,
                judged.call.args,
            ):
                continue
            if isinstance(same, dict) and each.call.args["x"] != judged.call.args[same["x"]]:
                continue
            if (truth := matches(pattern, each, events)) is not False:
                found.append((each, truth))
    return found


def exists(found):
    return negated(both(*(negated(truth) for _, truth in found)))


def matches(pattern, event, events):
    if "says" in pattern:
        if event.call or pattern["says"] not in event.text.lower():
            return False
    elif not event.call or pattern.get("tool", event.call.name) != event.call.name:
        return False
    truths = [event.call.args[key] == value for key, value in pattern.get("with", {}).items()]
    if "unless" in pattern:
        truths.append(negated(matches(pattern["unless"], event, events)))
    if "after" in pattern:
        truths.append(exists(earlier_ones(pattern["after"], event, events)))
    if "without" in pattern:
        truths.append(negated(exists(earlier_ones(pattern["without"], event, events, ["ok"]))))
    if "when" in pattern:
        given = pattern["given"]["g"]
        named = earlier_ones(given, event, events)[0 if given.get("all") else -1 :]
        is_decided = all(truth for _, truth in named)
        truths.append(WHENS[pattern["when"]](event, [e for e, _ in named]) if is_decided else None)
    return both(*truths)


def events_of(turns):
    events, n, user = [], 0, 0
    for place, turn in enumerate(turns):
        if turn.role == "user":
            user = n = n + 1
            continue
        for call in [None] * bool(turn.text) + turn.calls:
            events.append(Event(n := n + 1, place, user, turn.text, call))
    return events


def random_pattern(rng, depth, *, may_say=True):
    says = may_say and rng.random() < 0.15
    pattern = {"says": "yes"} if says else {"tool": rng.choice("ab")} if rng.random() < 0.7 else {}
    if not says and rng.random() < 0.2:
        pattern["with"] = {"x": rng.choice([1, 2])}

    def earlier(**options):
        inner = random_pattern(rng, depth - 1, **options)
        if not says and rng.random() < 0.5:
            inner["same"] = rng.choice(["*", {"x": "x"}, {"x": "y"}])
        if rng.random() < 0.4:
            inner["status"] = {"any": rng.sample(STATUSES, 2)}
        return inner

    for key in ("after", "without") if depth else ():
        if rng.random() < 0.35:
            pattern[key] = earlier()
    if depth and not says and rng.random() < 0.2:
        pattern["unless"] = random_pattern(rng, depth - 1, may_say=False)
    if depth and rng.random() < 0.5:
        pattern["when"] = when = rng.choice(list(WHENS))
        pattern["given"] = {"g": earlier(may_say=False) | {"all": when[0] == "s"}}
    return pattern


def random_turns(rng):
    turns = []
    for number in range(rng.randint(1, 12)):
        calls = [
            RecordedCall(
                f"c{number}-{place}",
                rng.choice("ab"),
                {"x": rng.choice([1, 2]), "y": rng.choice([1, 2.0])},
                rng.choice(list(RESULTS)),
            )
            for place in range(rng.choice([0, 1, 1, 2, 3]))
        ]
        turns.append(Turn("assistant", rng.choice(["Yes.", "No.", *[""] * 3 * bool(calls)]), calls))
        turns += [Turn("user", "Go on.")] * (not calls)
    return turns


def test_the_engine_agrees_with_a_naive_reading():
    rng, seen = random.Random(1), Counter()
    for _ in range(60):
        never = [random_pattern(rng, 2) | {"id": str(number)} for number in range(5)]
        rules = Rules(RulesFile.model_validate({"never": never}))
        for turns in (random_turns(rng) for _ in range(5)):
            events = events_of(turns)
            truths = [(rule["id"], e, matches(rule, e, events)) for e in events for rule in never]
            seen.update(truth for *_, truth in truths)
            wanted = [(rule, e, truth is None) for rule, e, truth in truths if truth is not False]
            breaches = check_trace(rules, Trace(turns)).breaches
            assert [(each.id, each.turn, bool(each.undecided)) for each in breaches] == [
                (rule, event.turn, is_undecided) for rule, event, is_undecided in wanted
            ]
            # A running agent that is about to make the last turn's only call is told the same.
            if len(turns[-1].calls) == 1 and not turns[-1].text:
                [call] = turns[-1].calls
                stopped = rules.check(list(as_messages(turns[:-1])), call.name, call.given)
                assert [each.id for each in stopped] == [r for r, e, _ in wanted if e.call is call]
    assert min(seen[True], seen[False], seen[None]) > 100
