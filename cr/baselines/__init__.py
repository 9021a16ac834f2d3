"""Rival systems that use no dictionary."""
