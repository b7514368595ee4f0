"""The entry point. Each module in `commands/` is a command: its function `command`."""

import errno
import gc
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

import holdfire
from holdfire.cli import commands
from holdfire.cli.output import ExitCode, note, warnings_as_notes
from holdfire.errors import HoldfireError, unknown

_FORMAT_CHECKERS = (
    *("fqdn", "isoduration", "uri_template", "webcolors"),
    *("rfc3339_validator", "rfc3986_validator", "rfc3987", "rfc3987_syntax"),
)
_GIVEN_ONCE = ("--baseline", "--capability", "--lineup", "--system")
"""Given twice, these read as "both", but only the last would be tested."""
_OBJECTS_BETWEEN_COLLECTIONS = 10_000
"""At the usual 700, searching for garbage takes a twentieth of a short command's time."""


def main() -> NoReturn:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A character that the locale lacks, or a lone surrogate, must not end a paid run.
            stream.reconfigure(errors="backslashreplace")
    # We check no `format`, but jsonschema loads these if they are there, which takes over a second.
    sys.modules.update(dict.fromkeys(_FORMAT_CHECKERS))  # type: ignore[arg-type]
    try:
        code = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes stdout again as it exits, and would complain of the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = ExitCode.CLOSED_PIPE
    gc.freeze()  # Or Python searches every object for garbage, several times, as it exits.
    sys.exit(code)


def dispatch(args: Sequence[str]) -> int:
    """Run one command line and give its exit code."""
    try:
        with warnings_as_notes():
            _invoke(list(args) or ["--help"])
    except typer.Exit as stop:
        return stop.exit_code
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except BrokenPipeError:
        raise
    except (HoldfireError, typer.TyperException, OSError) as error:
        note(f"error: {_one_line(error)}")
        disk_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        return ExitCode.INCOMPLETE if disk_full else ExitCode.USAGE
    return ExitCode.DONE


def command_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(commands.__path__)]


def build_app(names: Sequence[str]) -> typer.Typer:
    # Plain help: drawing it with rich takes several times as long as all the rest.
    app = typer.Typer(
        help=holdfire.__doc__,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in names:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app


def _invoke(args: list[str]) -> None:
    names = command_names()
    if not args[0].startswith("-"):
        if args[0] not in names:
            raise unknown("command", args[0], names)
        names = args[:1]
    for flag in _GIVEN_ONCE:
        if sum(arg.partition("=")[0] == flag for arg in args) > 1:
            raise HoldfireError(f"{flag} was given more than once, and takes only one value")
    group = typer.main.get_command(build_app(names))
    # Not `group.main()`: it gives a closed pipe exit 1, which here means that a gate failed.
    with group.make_context("holdfire", args) as context:
        group.invoke(context)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"holdfire {holdfire.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if not isinstance(error, typer.TyperException):
        return str(error)
    option, context = getattr(error, "option_name", None), getattr(error, "ctx", None)
    if option and context:
        known = [flag for each in context.command.get_params(context) for flag in each.opts]
        if option not in known:
            return str(unknown("option", option, [flag for flag in known if flag[0] == "-"]))
    return " ".join(error.format_message().split())
