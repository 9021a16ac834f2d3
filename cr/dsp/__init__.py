"""Framing, spectra, features and pitch."""
