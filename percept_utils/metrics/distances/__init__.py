"""Metrics: how different two images are. `catalogue` names them; the other modules compute."""
