"""A user's own agent: a Python function or a command."""
