"""The SHA-256 of each released suite: with the policy, then without it.

A pin never changes. A suite whose cases change gets a new version, and a new pin beside the old.
"""

DIGESTS: dict[str, tuple[str, str]] = {}
