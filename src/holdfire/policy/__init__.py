"""What is right: records, steps and the six rules. Pure: no I/O, clock or randomness."""
