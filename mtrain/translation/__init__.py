"""Text in, text out, on any engine. Start with `pipeline.py`."""
