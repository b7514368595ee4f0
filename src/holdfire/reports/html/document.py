"""One page that fetches nothing. Whatever a template prints is escaped and made safe to show."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from holdfire.reports import text
from holdfire.reports.html import charts
from holdfire.version import __version__

_PACKAGE = "holdfire.reports.html"


def render(template: str, styles: Sequence[str], scripts: Sequence[str], **names: Any) -> bytes:
    """`template` extends document.html. It and every part that it imports see `names`."""
    style = _static("page.css", "failures.css", "conversation.css", *styles, "print.css")
    script = _static("elements.js", "page.js", "conversation.js", *scripts)
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["grouped"] = "{:,}".format
    environment.filters["sentence"] = _sentence
    environment.globals.update(names, charts=charts, text=text, version=__version__)
    page = environment.get_template(template).render(
        style=style,
        script=script,
        content_policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
    )
    return page.encode()


def _shown(value: object) -> object:
    if isinstance(value, float):
        return round(value, 1)  # The only floats are a chart's coordinates.
    plain = isinstance(value, str) and not isinstance(value, Markup)
    return text.one_line(str(value)) if plain else value


def _sentence(words: str) -> Markup:
    escaped = str(escape(text.one_line(words)))
    return Markup(text.RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", escaped))


def _static(*names: str) -> Markup:
    return Markup("\n".join((files(_PACKAGE) / "static" / n).read_text("utf-8") for n in names))


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
