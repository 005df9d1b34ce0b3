"""Scoring models and files of translations against test sets."""
