"""A benchmark of whether an AI agent knows when not to act."""
