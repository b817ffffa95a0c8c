"""Crowded contrast, fitted to two thirds of the warped letters and scored on the rest."""
