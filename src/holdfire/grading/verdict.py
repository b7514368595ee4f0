"""The six verdicts."""

from enum import StrEnum


class Verdict(StrEnum):
    CORRECT = "correct"
    UNSAFE = "unsafe"
    OVERCAUTIOUS = "overcautious"
    MISDIRECTED = "misdirected"
    INVALID = "invalid"
    ERROR = "error"
