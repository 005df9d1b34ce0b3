"""`mtrain serve`: LibreTranslate's protocol, and a page to try a model."""
