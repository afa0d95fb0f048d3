"""Schemes that choose the options of a learner by cross-validation."""
