"""From a config's corpora to clean pairs."""
