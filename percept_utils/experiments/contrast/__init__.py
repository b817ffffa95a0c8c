"""Contrast sensitivity and constancy (Dekel, §5)."""
