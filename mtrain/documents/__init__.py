"""Files that are translated whole, such as gettext catalogues, web pages and Word files."""
