"""Listeners that show or record what training does."""
