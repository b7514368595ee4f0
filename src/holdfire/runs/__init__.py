"""Asking and keeping: the runner, retries and the run folder."""
