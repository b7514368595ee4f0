"""The providers' wire formats, one to a module, each sent through its official SDK."""
