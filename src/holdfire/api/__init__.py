"""What the commands and the public Python functions share. Model specs are resolved here."""
