"""Many logs through one set of rules."""
