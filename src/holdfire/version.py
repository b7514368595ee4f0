"""Not read from the package metadata, which takes longer than the rest of `--help`."""

__version__ = "1.2.0"
