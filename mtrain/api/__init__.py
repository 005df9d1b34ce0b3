"""The commands as functions: they wire the work to its reports."""
