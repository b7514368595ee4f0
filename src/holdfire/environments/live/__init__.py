"""The simulated world and its tools: a passive state machine, with no agent loop and no I/O."""
