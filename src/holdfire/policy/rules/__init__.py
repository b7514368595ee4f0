"""One module per rule, with its wording beside its code."""
