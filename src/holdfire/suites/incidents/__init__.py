"""Users' own cases, written in YAML and labelled by the rules."""
