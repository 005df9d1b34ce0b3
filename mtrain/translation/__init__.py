"""Lines of text in, lines of text out."""
