"""Translation memories: finding a match, and reusing its translation or showing it as a hint."""
