"""The commands as Python functions. They connect the work to its reports."""
