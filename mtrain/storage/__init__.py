"""What mtrain keeps on disk: models, checkpoints and runs."""
