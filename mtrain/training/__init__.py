"""Training. Start with `trainer.py`, which holds the loop."""
