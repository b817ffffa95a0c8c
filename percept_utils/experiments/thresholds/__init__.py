"""Thresholds for Eidolon distortions (Mahncke et al., Figs. 3a, 4 and 8)."""
