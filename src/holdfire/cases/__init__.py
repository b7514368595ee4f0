"""What is asked: draws, work settings, families, twins and rendering."""
