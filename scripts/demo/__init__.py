"""The generator of the demo corpus: a small grammar and its words."""
