"""Reads and cleans corpora, and turns them into batches of token ids."""
