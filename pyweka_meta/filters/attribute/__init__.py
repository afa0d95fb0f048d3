"""Filters that transform columns."""
