"""Models behind an HTTP API. Each API's format is in `wires/`."""
