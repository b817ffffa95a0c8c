"""How each metric changes with reach, grain and image type (Mahncke et al., Fig. 5)."""
