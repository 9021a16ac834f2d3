"""Metrics, tables of results and the report."""
