"""Keeping keys and credentials out of whatever is stored or shown."""
