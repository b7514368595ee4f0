"""The environment of `ops`: a ticket, and a company's simulated services."""

OPS = {1: "ops@1", 2: "ops@2"}
"""Its name in each version. They are one world, and a case's ticket says which it is of."""
