"""Which words and which sentences translate each other, learned from the text itself."""
