"""Seeded damage that stays sample-aligned with the clean signal."""
