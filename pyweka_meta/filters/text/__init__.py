"""Filters for string attributes."""
