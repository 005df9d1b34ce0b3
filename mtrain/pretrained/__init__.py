"""The models of transformers: Marian, M2M100, NLLB and T5."""
