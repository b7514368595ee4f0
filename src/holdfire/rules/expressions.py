"""CEL expressions over JSON data, in which 88 and 88.0 are one number.

CEL keeps integers and doubles apart, so `args.amount / 100` would round for 180 and fail for 180.5.
Here every number in the data is a double, and so is every literal that may be one.
"""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from holdfire.errors import unknown
from holdfire.rules import syntax
from holdfire.rules.values import UndecidedError

MAX_LENGTH = 2000
MAX_STEPS = 10_000
"""Of all the loops in one evaluation. The library sets this limit."""
MAX_GROWTH = 10_000

CALL_FIELDS = ("found", "tool", "args", "result", "text", "status", "n")
_STATUSES = ("ok", "failed", "unknown", "pending", "none")
_OF_A_CONDITION = {"args": "map", "tool": "text", "text": "text", "status": "text", "user": "map"}
_OF_A_RESULT = {"args": "map", "tool": "text", "text": "text", "result": "any"}
_RESERVED = (
    "true false null in as break const continue else for function if import let loop package "
    "namespace return var void while int uint double bool string bytes list map type dyn"
)
_EXACT = 2**53
"""A double holds every whole number below this. A longer id stays an integer."""

_AS_WHOLE = "[dyn({})].map(v, type(v) == double || type(v) == list ? _whole([v])[0] : v)[0]"
"""CEL would write the id 1234567, which is a double here, as 1.234567e+06."""
_UNREADABLE = re.compile("[\0\ud800-\udfff]")


class Expression:
    """Raises ValueError on a mistake that can be seen before it is evaluated."""

    def __init__(self, source: str, variables: Mapping[str, str]) -> None:
        if len(source) > MAX_LENGTH:
            raise ValueError(f"it is over the limit of {MAX_LENGTH:,} characters")
        self.paths = syntax.paths(source)
        self.words = frozenset(re.findall(r"\w+", source))
        """Data under any other name need not be handed to it."""
        self._program = _compiled(source, tuple(variables.items()))

    def is_true(self, data: dict[str, Any]) -> bool:
        """`data` has been through `as_data`."""
        try:
            value = self._program.eval(data=data).value()
        except RuntimeError as error:
            value = str(error)
        if isinstance(value, bool):
            return value
        if not (isinstance(value, str) and re.match("[A-Z_]+: ", value)):
            raise UndecidedError("it gave something other than true or false")
        if "Iteration budget" in value:
            raise UndecidedError(f"its loops are over the limit of {MAX_STEPS:,} steps")
        cause = value.partition(": ")[2][:200]
        cause = re.sub('Key not found in map : "(.*)"', r"there is no field '\1'", cause)
        cause = re.sub("No matching overloads found : (.*)", r"the types do not fit in \1", cause)
        mixes_numbers = "int64" in cause and "double" in cause
        raise UndecidedError(cause + "; convert one, as in double(size(x))" * mixes_numbers)


@lru_cache(4096)
def condition(source: str, given: tuple[tuple[str, bool], ...]) -> Expression:
    """A `when`. `given` has each name, and whether it stands for a list."""
    kinds = {name: "list" if is_list else "map" for name, is_list in given}
    expression = Expression(source, _OF_A_CONDITION | kinds)
    fields = {"user": ("text", "n")} | dict.fromkeys(kinds, CALL_FIELDS)
    for name, *rest in expression.paths:
        if rest and rest[0] not in fields.get(name, rest):
            raise ValueError(f"{name}: {unknown('field', rest[0], fields[name])}")
    for status in syntax.statuses(source, set(kinds)):
        if status not in _STATUSES:
            raise ValueError(f"a status is one of {', '.join(_STATUSES)}, and never {status!r}")
    return expression


@lru_cache(256)
def result_test(source: str) -> Expression:
    """A rules file's own `failed` or `unknown`."""
    return Expression(source, _OF_A_RESULT)


@lru_cache(256)
def whole_match(regex: str) -> Callable[[str], bool]:
    """By pydantic's engine, which takes linear time. CEL's would compile it for every match."""
    try:
        # Alone first, since a stray bracket could pair with those that are put around it.
        SchemaValidator(core_schema.str_schema(pattern=regex))
        whole = SchemaValidator(core_schema.str_schema(pattern=f"^(?:{regex})$"))
    except SchemaError as error:
        cause = str(error).splitlines()[-1].strip().removeprefix("error: ")
        raise ValueError(f"invalid regular expression: {cause}") from None
    return whole.isinstance_python


def fault_in_name(name: str) -> str | None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return f"{name!r} cannot be a name in `when`; use letters, digits and `_`"
    if name in _OF_A_CONDITION or name in _RESERVED.split():
        return f"{name!r} already means something in `when`; choose another name"
    return None


def as_data(value: Any) -> Any:
    """JSON data as an expression takes it. Raises RecursionError if it is too deep."""
    kind = type(value)
    if kind is str:
        # The library ends text at a NUL, and refuses a lone surrogate.
        return value if value.isascii() and "\0" not in value else _UNREADABLE.sub("\ufffd", value)
    if kind is dict:
        return {as_data(key): as_data(each) for key, each in value.items()}
    if kind is int and abs(value) < 2**63:
        return float(value) if abs(value) < _EXACT else value
    if kind is list:
        return [as_data(each) for each in value]
    if kind is int or (kind is float and math.isnan(value)):
        return str(value)  # As text it makes a comparison undecided, where NaN would be false.
    return value


def _compiled(source: str, variables: tuple[tuple[str, str], ...]) -> Any:
    environment = _environment(variables)
    literals = syntax.whole_numbers(source)
    forms = ["dyn({})"] * len(literals)

    def attempt() -> Any:
        return environment.compile("".join(syntax.respelt(source, literals, forms)))

    try:
        attempt()
    except RuntimeError as error:
        raise ValueError(_mistake(str(error), dict(variables))) from None
    if syntax.growth(source) > MAX_GROWTH:
        raise ValueError(
            f"its `map`, `replace` and `join` could copy a value over {MAX_GROWTH:,} times"
        )
    for number in range(len(forms)):
        for forms[number] in ("{}.0", "{}", "dyn({})"):
            with suppress(RuntimeError):
                attempt()
                break
    respelt = "".join(syntax.respelt(source, literals, forms))
    program = environment.compile(
        syntax.with_arguments_in(_AS_WHOLE, ("string", "format"), respelt)
    )
    if (kind := program.return_type().name()) not in ("BOOL", "DYN"):
        raise ValueError(f"it gives a value of the type {kind.lower()}, and not true or false")
    for regex in syntax.regexes(source):
        if isinstance(fault := environment.compile(f"''.matches({regex})").eval().value(), str):
            raise ValueError(fault.partition(": ")[2])
    return program


def _mistake(message: str, variables: Mapping[str, str]) -> str:
    cause = re.sub(r"^.*?<input>:-?\d+:-?\d+: | \[[A-Z_]+\]$", "", message.splitlines()[0])
    if name := re.match(r"undeclared reference to '(\w+)", cause):
        return str(unknown("name", name[1], [*variables, "sum", "size", "matches", "contains"]))
    if cause.startswith("Syntax error"):
        return f"{cause}. CEL writes `&&`, `||`, `!` and `==`, and text in straight quotes"
    return cause


@cache
def _environment(variables: tuple[tuple[str, str], ...]) -> Any:
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_strings

    record = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    types = {"map": record, "list": cel.Type.List(record), "text": cel.Type.STRING}
    anything = cel.Type.List(cel.Type.DYN)
    total = cel.Overload("sum_list", cel.Type.DOUBLE, [anything], impl=_sum)
    whole = cel.Overload("whole_list", anything, [anything], impl=_whole)
    return cel.NewEnv(
        variables={name: types.get(kind, cel.Type.DYN) for name, kind in variables},
        extensions=[ext_strings.ExtStrings()],
        functions=[cel.FunctionDecl("sum", [total]), cel.FunctionDecl("_whole", [whole])],
    )


def _whole(value: Any) -> Any:
    if type(value) is list:
        return [_whole(each) for each in value]
    is_whole = type(value) is float and value.is_integer() and abs(value) < _EXACT
    return int(value) if is_whole else value


def _sum(numbers: list[Any]) -> float:
    if any(type(each) not in (int, float) for each in numbers):
        raise TypeError("sum takes a list of numbers")
    return math.fsum(numbers)
