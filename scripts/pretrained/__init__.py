"""Pretrained models in mtrain, side by side with transformers."""
