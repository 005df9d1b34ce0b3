"""Files that are translated whole, such as gettext catalogues."""
