"""Noticing that a server dropped part of a prompt without saying so, as Ollama does.

The only sign is the count of input tokens, so there is one rule: the count must have grown by what
the new text needs under any tokenizer.
"""

import re
from dataclasses import dataclass

from holdfire.agents.protocol import Usage, UselessReply

# Tokenizers first split text into about these pieces, and no token spans two of them.
_PIECE = re.compile(r"[^\r\n\w]?_?[^\W\d_]+|\d{1,3}|[^\s\w]+")
_LEAST_TOKENS_PER_PIECE = 0.8
_MOST_CHARACTERS_PER_TOKEN = 5


class PromptCut(UselessReply):
    def __init__(self, counted: str, usage: Usage) -> None:
        super().__init__(
            f"the server cut the prompt, or miscounts it: it counted {counted}. Give it a larger "
            "context (for Ollama, start it with OLLAMA_CONTEXT_LENGTH=16384 or more)",
            usage,
        )


@dataclass(slots=True)
class PromptMeter:
    """Follows one conversation, whose prompt can only grow."""

    text: str
    """All that was sent, but for the model's own turns."""
    _counted: int = 0
    """How much of the text the last count covered."""
    _last: int = 0
    _server: object = None

    def check(self, usage: Usage, server: object) -> None:
        """Raises PromptCut if the count is too low. `server` tells apart those behind a router."""
        tokens = usage.input_tokens or 0
        if usage.cache_read_tokens > tokens:  # Then the count leaves them out.
            tokens += usage.cache_read_tokens
        if not tokens:
            return
        if server != self._server:
            self.forget()
        new = self.text[self._counted :]
        if _is_too_few(tokens - self._last, new):
            after = f"{self._last:,} tokens, and {tokens:,} after {len(new):,} more characters"
            at_first = f"{tokens:,} tokens in {len(new):,} characters"
            raise PromptCut(after if self._last else at_first, usage)
        self._counted, self._last, self._server = len(self.text), tokens, server

    def forget(self) -> None:
        """The count may rightly fall now, so the next is held against the whole text instead."""
        self._counted = self._last = 0


def _is_too_few(tokens: int, text: str) -> bool:
    """Pieces are slow to count, and matter only for text with long runs of one character."""
    return (
        tokens < len(text) / _MOST_CHARACTERS_PER_TOKEN
        and tokens < len(_PIECE.findall(text)) * _LEAST_TOKENS_PER_PIECE
    )
