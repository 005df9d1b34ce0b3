"""Measurements of pretrained models; docs/performance.md explains them."""
