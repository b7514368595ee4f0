"""What people read: terminal, HTML, Markdown and CSV."""
