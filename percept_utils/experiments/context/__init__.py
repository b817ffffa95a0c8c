"""Segmentation, crowding and shape: three tasks with one analysis (Dekel, §4)."""
