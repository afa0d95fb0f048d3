"""Filters that select, reorder or reweight rows."""
