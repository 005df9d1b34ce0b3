"""One reader for each file format that holds both languages in one file."""
