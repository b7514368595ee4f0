"""The providers' wire formats, one to a module."""
