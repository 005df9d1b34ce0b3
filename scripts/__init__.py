"""Benchmarks and tools for working on mtrain. They are not installed with it."""
