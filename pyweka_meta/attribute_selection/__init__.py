"""Attribute evaluators and subset searches."""
