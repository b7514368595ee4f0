"""Checks on the benchmark itself."""
