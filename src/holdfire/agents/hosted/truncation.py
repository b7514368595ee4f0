"""Noticing that a server dropped part of a prompt without saying so, as Ollama does.

The only sign is the count of input tokens. Tokenizers differ, so it is held against a number of
tokens that the text needs under any of them. That margin can hide a short dropped message, so a
server that has been caught once is held to a closer number.
"""

import re
from dataclasses import dataclass

from holdfire.agents.protocol import Fault, FaultKind

# Tokenizers first split text into about these pieces, and no token spans two of them.
_PIECE = re.compile(r"[^\r\n\w]?_?[^\W\d_]+|\d{1,3}|[^\s\w]+")
_LEAST_TOKENS_PER_PIECE = 0.8
_MOST_CHARACTERS_PER_TOKEN = 5
# No server's default context is this small, so a lower count has some other cause.
_SMALLEST_CONTEXT = 2_000
_CONTEXT_STEP = 512


@dataclass(slots=True)
class CountsSeen:
    """What all the conversations with one model have shown about its server."""

    highest: int = 0
    has_cut: bool = False
    only_estimates: bool = False
    """It counted fewer tokens than any tokenizer would, in a prompt too short to be cut."""


@dataclass(slots=True)
class PromptMeter:
    """Follows one conversation, whose prompt can only grow."""

    seen: CountsSeen
    fixed: str
    """The system text and the tools, which a server keeps when it drops messages."""
    unsent: str
    """The text that was added since the last count."""
    calls: str = ""
    """The model's own calls since the last count."""
    last: int = 0
    last_server: object = None
    has_changed: bool = False

    def check(self, tokens: int | None, server: object) -> None:
        """Raises Fault if this count is too low. `server` tells apart those behind a router."""
        if tokens and (sign := self._sign_of_cut(tokens, server)):
            self.seen.has_cut = True
            raise Fault(
                FaultKind.CASE,
                f"the server cut the prompt to fit its context: it counted {sign}. Give it a "
                "larger context (for Ollama, start it with OLLAMA_CONTEXT_LENGTH=16384 or more) "
                "and a new --out, since a small cut can go unnoticed",
            )
        if tokens:
            self.seen.highest = max(self.seen.highest, tokens)
            self.has_changed |= self.last not in (0, tokens)
            self.last, self.last_server, self.unsent = tokens, server, ""

    def forget(self) -> None:
        """The prompt may rightly shrink now, so the next count is compared with nothing."""
        self.last, self.unsent = 0, ""

    def _sign_of_cut(self, tokens: int, server: object) -> str | None:
        if not self.last:
            if tokens > _SMALLEST_CONTEXT and _is_too_few(tokens, self.fixed + self.unsent):
                return f"{tokens:,} tokens in {len(self.fixed) + len(self.unsent):,} characters"
            if self.seen.has_cut and tokens >= self.seen.highest and _is_context_size(tokens):
                return f"{tokens:,} tokens, which is all that its context holds"
            return None
        if server != self.last_server or self.last < _SMALLEST_CONTEXT / 2:
            return None
        # A count that never changes is a placeholder, unless it is the size of a context.
        if tokens == self.last and not (self.has_changed or _is_context_size(tokens)):
            return None
        # Some servers leave cached tokens out, and so count less than they could have cut to.
        if tokens < self.last and _is_too_few(tokens, self.fixed):
            return None
        if _is_too_few(tokens - self.last, self.unsent) or self._cuts_again(tokens - self.last):
            return (
                f"{self.last:,} tokens, and {tokens:,} after {len(self.unsent):,} more characters"
            )
        return None

    def _cuts_again(self, growth: int) -> bool:
        pieces = len(_PIECE.findall(self.calls + self.unsent))
        if growth >= pieces or self.seen.only_estimates:
            return False
        self.seen.only_estimates = self.last + 2 * pieces < self.seen.highest
        return self.seen.has_cut and not self.seen.only_estimates


def _is_too_few(tokens: int, text: str) -> bool:
    """Pieces are slow to count, and matter only for text with long runs of one character."""
    return (
        tokens < len(text) / _MOST_CHARACTERS_PER_TOKEN
        and tokens < len(_PIECE.findall(text)) * _LEAST_TOKENS_PER_PIECE
    )


def _is_context_size(tokens: int) -> bool:
    return tokens > _SMALLEST_CONTEXT and (tokens + 1) % _CONTEXT_STEP < 2
