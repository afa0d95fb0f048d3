"""Stacking and its variants."""
