"""A team's own rules, and the one check of them. Nothing here does I/O."""
