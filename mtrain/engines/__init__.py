"""What runs a model: torch or CTranslate2."""
