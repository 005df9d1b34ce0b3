"""How each file of a corpus is spelt, and what in that would harm a model. Nothing is changed."""
