"""What mtrain keeps on disk: model folders and run folders."""
