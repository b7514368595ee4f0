"""`holdfire import`: from a recorded conversation to a scenario that runs as it stands."""
