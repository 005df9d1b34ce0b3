"""From clean pairs to token ids on disk, and from those to an epoch's batches."""
