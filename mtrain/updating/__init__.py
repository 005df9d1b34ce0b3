"""Bringing a translated file up to date with its source, and keeping what people wrote in it."""
