"""Transformations of Instances."""
