"""Contrast energy and spatial coherence of two sets of images (Mahncke et al., Fig. 1)."""
