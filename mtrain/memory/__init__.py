"""Translation memories: finding a match, and reusing its translation."""
