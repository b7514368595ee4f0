"""Scenarios made from recorded conversations: one for `import`, and many for `generate`."""
