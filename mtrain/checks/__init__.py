"""Checking a translation against its source, with no model and no reference."""
