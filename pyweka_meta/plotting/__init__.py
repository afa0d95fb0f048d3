"""Figures and tree diagrams."""
