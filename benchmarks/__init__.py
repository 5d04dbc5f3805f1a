"""Measurements, which run outside the quick tests."""
