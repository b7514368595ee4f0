"""A team's own rules, and the one check of them. Only `load_rules` does I/O."""
