"""Stages that join files to the numerical packages."""
