"""Recorded conversations: the one Trace, a call's status, and the logs that hold them."""
