"""Models and files of translations against a test set."""
