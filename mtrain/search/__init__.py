"""Finding the best output of any decoder."""
