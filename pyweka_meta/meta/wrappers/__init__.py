"""Schemes around a single learner."""
