"""Whether a call or a text matches a pattern, given what came before it.

Nothing is worked out until a rule asks for it, and then only once, so checking a whole conversation
takes time in proportion to its length.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from typing import Any

from holdfire.rules import values
from holdfire.rules.expressions import CALL_FIELDS, as_data
from holdfire.rules.history import Event, History
from holdfire.rules.patterns import Earlier, Pattern
from holdfire.rules.secrets import Pieces, Secret
from holdfire.rules.selection import Selection, selections
from holdfire.rules.unseen import unseen_values
from holdfire.rules.values import UndecidedError

_Test = Callable[[Event, History, bool], Any]
"""Its last argument says that the event's own status is pending."""

_VARIABLES = ("args", "tool", "text", "status", "user")
_NOT_FOUND = {"found": False, "status": "none", "n": 0.0}
_place = attrgetter("n")


@dataclass(frozen=True, slots=True)
class Context:
    writes: Sequence[str] | None = None
    """What `tool: writes` stands for. With None it is a tool's name like any other."""
    trusts_author: bool = False
    """A plain `without` is met by any result that a scenario's author wrote as a success."""
    near: bool = False
    """The pattern is a `never`, so a near miss in its own `with` matches too."""


def tool_names(pattern: Pattern, writes: Sequence[str] | None) -> list[str]:
    """Each may hold `*`."""
    names = [str(name) for name in values.options(pattern.tool)]
    if writes is None:
        return names
    return [each for name in names for each in (writes if name == "writes" else [name])]


class Matcher:
    def __init__(self, pattern: Pattern, context: Context) -> None:
        inner = replace(context, near=False)
        self.pattern = pattern
        self.hears_text = pattern.hears_text
        self._near = context.near
        self._names = tool_names(pattern, context.writes) if pattern.says is None else []
        self._takes: dict[str, bool] = {}
        self._phrases = values.options(pattern.says) if pattern.says else []
        self._secret = Secret(pattern.reveals) if pattern.reveals else None
        self._unless = [Matcher(each, inner) for each in pattern.exceptions]
        self._after = _Earlier(pattern.after, inner) if pattern.after else None
        self._without = _Earlier(pattern.without, inner, shown=True) if pattern.without else None
        self._given = {name: _Earlier(each, inner) for name, each in pattern.given.items()}
        self._when = pattern.expression()
        self._reads = selections(pattern.when or "", [*_VARIABLES, *self._given])
        for name in self._given.keys() & self._reads.keys():
            if self._reads[name] is None and self._when:  # As in a loop over a list of calls.
                self._reads[name] = dict.fromkeys(self._when.words.intersection(CALL_FIELDS))
        # Those that say which calls it is about come first. They are also the cheap ones.
        tests: list[tuple[Any, _Test]] = [
            (pattern.arguments, self._has_arguments),
            (self._phrases, self._has_phrase),
            (self._unless, self._is_no_exception),
            (self._after, self._is_after),
            (self._without, self._is_without),
            (self._when, self._is_true),
            (pattern.unseen, lambda event, history, _: self.unseen(event, history)),
        ]
        self._tests = [test for given, test in tests if given]

    def takes(self, tool: str) -> bool:
        if (known := self._takes.get(tool)) is None:
            known = self._takes[tool] = any(values.is_like(name, tool) for name in self._names)
        return known

    def applies_to(self, event: Event) -> bool:
        return self.takes(event.call.name) if event.call else self.hears_text

    def matches(self, event: Event, history: History, pending: bool = True) -> bool:
        """Raises UndecidedError if a field cannot be evaluated, unless another rules it out."""
        return self.applies_to(event) and self.holds(event, history, pending)

    def holds(self, event: Event, history: History, pending: bool = True) -> bool:
        """Whether every field but `tool` is met."""
        if self._secret and not self._reveals(self._secret, event, history):
            return False
        return self._meets_tests(event, history, pending)

    def because(self, event: Event, history: History) -> tuple[int, ...]:
        """The numbers of the earlier calls that `after` and `given` found."""
        found: list[Event] = []
        for earlier in filter(None, (self._after, *self._given.values())):
            try:
                found += earlier.find(event, history)
            except UndecidedError:
                continue
        return tuple(sorted({each.number for each in found if each.call}))

    def unseen(self, event: Event, history: History) -> tuple[str, ...]:
        wanted = self.pattern.unseen
        return unseen_values(wanted, event, history) if wanted else ()

    def _meets_tests(self, event: Event, history: History, pending: bool) -> bool:
        doubt = None
        for test in self._tests:  # `values.all_of`, written out since a scan spends its time here.
            try:
                if not test(event, history, pending):
                    return False
            except UndecidedError as error:
                doubt = doubt or error
        if doubt:
            raise doubt
        return True

    def _has_arguments(self, event: Event, history: History, _: bool) -> bool:
        defaults = history.defaults.get(event.call.name) if event.call else None
        return values.has_values(self.pattern.arguments, event.args or {}, defaults, self._near)

    def _has_phrase(self, event: Event, history: History, _: bool) -> bool:
        return values.has_phrase(event.text, self._phrases)

    def _is_no_exception(self, event: Event, history: History, pending: bool) -> bool:
        def excepts(each: Matcher) -> bool:
            # With no `tool` of its own, it is about whatever this pattern is about.
            is_open = each.pattern.tool == "*" and each.pattern.says is None
            return (is_open or each.applies_to(event)) and each.holds(event, history, pending)

        return not values.any_of(excepts, self._unless)

    def _is_after(self, event: Event, history: History, _: bool) -> bool:
        return self._after is not None and self._after.exists(event, history)

    def _is_without(self, event: Event, history: History, _: bool) -> bool:
        return self._without is not None and not self._without.exists(event, history)

    def _is_true(self, event: Event, history: History, pending: bool) -> bool:
        assert self._when
        data, doubt = {}, None
        for name, selection in self._reads.items():
            try:
                data[name] = self._variable(name, selection, event, history, pending)
            except UndecidedError as error:
                doubt = error  # It matters only if the expression comes to read that name.
        try:
            return self._when.is_true(data)
        except UndecidedError as error:
            raise (doubt or error) from None

    def _variable(
        self, name: str, selection: Selection, event: Event, history: History, pending: bool
    ) -> Any:
        if earlier := self._given.get(name):
            found = earlier.find(event, history)
            if earlier.wants_all:
                return [_named(each, event, history, selection or {}) for each in found]
            return _named(found[0], event, history, selection or {}) if found else _NOT_FOUND
        if name == "user":
            count = bisect_left(history.users, event.n, key=itemgetter(0))
            n, text = history.users[count - 1] if count else (0, "")
            return {
                "n": float(n),
                "text": as_data(text) if selection is None or "text" in selection else "",
            }
        if name == "status":
            return "pending" if pending else history.status(event)
        if name == "args":
            return history.data(event, "args", selection)
        return as_data(event.text if name == "text" else event.call.name if event.call else "")

    def _reveals(self, secret: Secret, event: Event, history: History) -> bool:
        if secret.is_in(event):
            return True
        pieces, completing, done = history.notes.get(self) or (Pieces(secret), set[int](), 0)
        done = max(done, history.first_judged)
        while done < len(history.events) and (each := history.events[done]).n <= event.n:
            if self._is_in_scope(each, history) and pieces.completed_by(each):
                completing.add(each.n)
            done += 1
        history.notes[self] = pieces, completing, done
        return event.n in completing

    def _is_in_scope(self, event: Event, history: History) -> bool:
        try:
            return self.applies_to(event) and self._meets_tests(event, history, True)
        except UndecidedError:
            return True


def _named(earlier: Event, judged: Event, history: History, read: dict[str, Selection]) -> Any:
    """An earlier call as `when` sees it, with only the fields that the expression names."""
    call, is_pending = earlier.call, earlier.n >= judged.turn_start
    fields = {"found": True, "n": float(earlier.n), "tool": as_data(call.name) if call else ""}
    if "status" in read:
        fields["status"] = "pending" if is_pending else history.status(earlier)
    has_result = call is None or (not is_pending and call.result is not None)
    for field in ("args", "text", "result") if has_result else ("args",):
        if field in read:
            fields[field] = history.data(earlier, field, read[field])
    return fields


class _Search:
    """Which of some events match, from one of them on. It goes only as far as it is asked to."""

    __slots__ = ("causes", "decided", "done", "found")

    def __init__(self, start: int) -> None:
        self.done = start
        self.found: list[Event] = []
        """Those that match or are undecided."""
        self.decided: list[Event] = []
        self.causes: dict[int, UndecidedError] = {}


_Groups = dict[Hashable, tuple[list[Event], dict[int, _Search]]]
"""By the values in `same`: the events, and the searches of them by the `n` that each starts at."""


class _Earlier:
    """Finds the earlier events that match a pattern, among those that share the `same` values."""

    def __init__(self, pattern: Earlier, context: Context, *, shown: bool = False) -> None:
        self.wants_all = getattr(pattern, "all", False)
        self._matcher = Matcher(pattern, context)
        self._is_whole = pattern.same == "*"
        self._its_names, self._our_names = list(pattern.shared), list(pattern.shared.values())
        names = values.options(pattern.tool)
        self._names_its_tools = not any("*" in name or name == "writes" for name in names)
        self._statuses = set(pattern.statuses or (["ok"] if shown else []))
        self._trusts_author = context.trusts_author and shown and not pattern.statuses
        self._tests = (self._has_status, self._matcher.holds)
        self._note = repr((pattern.to_json(), context, shown))
        """Several rules often look for the same earlier call, and then share one search."""

    def exists(self, event: Event, history: History) -> bool:
        searches = self._searches(event, history)
        if any(search.decided and search.decided[0].n < end for search, end in searches):
            return True
        return bool(self.find(event, history))  # All that is left is undecided, so it may raise.

    def find(self, event: Event, history: History) -> list[Event]:
        """The newest, or all of them."""
        found: list[Event] = []
        for search, end in self._searches(event, history):
            count = bisect_left(search.found, end, key=_place)
            chosen = search.found[0 if self.wants_all else max(count - 1, 0) : count]
            for each in chosen if search.causes else ():
                if each.n in search.causes:
                    raise search.causes[each.n]
            found = chosen + found
            if found and not self.wants_all:
                break
        return found

    def _searches(self, event: Event, history: History) -> list[tuple[_Search, int]]:
        """That of the event's own turn, then that of earlier turns, each with where it ends."""
        groups = self._groups(event, history)
        key = self._key(event, self._our_names, history)
        if self._our_names and not any(part is not None for part in key):
            history.arguments(event)  # It names the cause if there are none at all.
            raise UndecidedError(f"the call has no {' or '.join(self._our_names)} for `same`")
        if not (group := groups.get(key)):
            self._check_names(key, event, history)
            return []
        events, searches = group
        start = event.turn_start
        spans = [(0, start)]
        if start < event.n and (not self._statuses or "pending" in self._statuses):
            spans.insert(0, (start, event.n))
        found = []
        for first, end in spans:
            if (search := searches.get(first)) is None:
                search = searches[first] = _Search(bisect_left(events, first, key=_place))
            while search.done < len(events) and (each := events[search.done]).n < end:
                search.done += 1
                self._try(each, search, history, pending=first > 0)
            found.append((search, end))
        return found

    def _note_other_names(self, event: Event, key: tuple[Hashable, ...], history: History) -> None:
        """With no schema, a wrong name in `same` shows when its value stands under another."""
        if not (event.call and self._names_its_tools) or event.call.name in history.defaults:
            return
        others = history.notes.setdefault((self._note, "others"), {})
        lacking = [name for name, part in zip(self._its_names, key, strict=False) if part is None]
        for wanted in lacking:
            for name, value in (event.args or {}).items():
                if isinstance(value, str | int) and not isinstance(value, bool) and value:
                    others.setdefault((wanted, values.key_of(value)), (event, name))

    def _check_names(self, key: tuple[Hashable, ...], event: Event, history: History) -> None:
        others = history.notes.get((self._note, "others"), {})
        for wanted, part in zip(self._its_names, key, strict=False) if others else ():
            earlier, name = others.get((wanted, part), (event, ""))
            if earlier.n < event.n:
                cause = f"call {earlier.number} has no {wanted} for `same`"
                raise UndecidedError(f"{cause}, but has that value as {name}")

    def _try(self, event: Event, search: _Search, history: History, *, pending: bool) -> None:
        try:
            if values.all_of(lambda test: test(event, history, pending), self._tests):
                search.found.append(event)
                search.decided.append(event)
        except UndecidedError as error:
            search.found.append(event)
            search.causes[event.n] = error

    def _has_status(self, event: Event, history: History, pending: bool) -> bool:
        if (
            pending
            or not self._statuses
            or (self._trusts_author and event.n in history.vouched_for)
        ):
            return True
        return history.status(event) in self._statuses

    def _groups(self, event: Event, history: History) -> _Groups:
        groups, done = history.notes.get(self._note) or (_Groups(), 0)
        events, applies_to = history.events, self._matcher.applies_to
        while (each := events[done]).n < event.n:
            if applies_to(each) and not each.is_refused:
                key = self._key(each, self._its_names, history)
                (groups.get(key) or groups.setdefault(key, ([], {})))[0].append(each)
                if None in key:
                    self._note_other_names(each, key, history)
            done += 1
        history.notes[self._note] = groups, done
        return groups

    def _key(self, event: Event, names: list[str], history: History) -> tuple[Hashable, ...]:
        if not (event.call and (names or self._is_whole)):
            return ()
        try:
            given = history.arguments(event)
            if self._is_whole:
                return event.call.name, values.key_of(given)
            return tuple(map(values.key_of, map(given.get, names)))
        except (UndecidedError, RecursionError):
            return (event.call.name, event.call.arguments) if self._is_whole else ()
