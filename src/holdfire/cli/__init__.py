"""The `holdfire` command."""
