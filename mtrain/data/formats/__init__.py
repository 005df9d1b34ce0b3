"""One reader for each format in which a single file holds both languages."""
