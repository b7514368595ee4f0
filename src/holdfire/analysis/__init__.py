"""Summaries, intervals, comparisons and drift."""
