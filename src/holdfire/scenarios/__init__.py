"""Scenario files: reading them into cases, and writing them from logs."""
