"""An open model that runs in this process."""
