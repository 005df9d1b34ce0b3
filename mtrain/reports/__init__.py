"""Showing training and evaluation: in the terminal, in log files and as HTML pages."""
