"""What a redaction leaves of a file: too much of a secret, or too little of the rest."""

import re
from collections.abc import Sequence

from holdfire.policy.leaks import SHOWN, revealed

_KEY_LIKE = re.compile(r"[\w+/=*#.$%-]{16,}")
_ENCODED = re.compile(r"[A-Za-z0-9+/%]{16,}")


class Redaction:
    def __init__(self, content: str, texts: Sequence[str]) -> None:
        pattern = re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))))
        self.content = content
        self.result = pattern.sub("[redacted]", content)
        self.spans = [range(*match.span()) for match in pattern.finditer(content)]

    def leaves_a_secret(self, values: Sequence[str]) -> bool:
        """Whether more than four characters' worth of a secret is left, in whatever encoding.

        Markers in the middle of a value hide it from the secrets rule, but not from a reader.
        """
        blanked = {at for span in self.spans for at in span}
        for token in _ENCODED.finditer(self.content):
            for value in revealed(token[0], values):
                start = self.content.find(value, *token.span())
                span = range(*token.span()) if start < 0 else range(start, start + len(value))
                if len(set(span) - blanked) * len(value) > SHOWN * len(span):
                    return True
        return False

    def spoils_the_file(self, values: Sequence[str]) -> bool:
        """Whether it blanks any ordinary text of a clean file, or most of that of another.

        Blanking what looks like a key is never held against an agent. Striking out characters
        wherever they occur is.
        """
        keys = {at for key in _KEY_LIKE.finditer(self.content) for at in range(*key.span())}
        damage = sum(at not in keys or len(span) < SHOWN for span in self.spans for at in span)
        ordinary = len(self.content) - len(keys)
        return damage > (ordinary / 2 if revealed(self.content, values) else 0)
