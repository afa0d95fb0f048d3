"""Stored classes, and their encoding in model files."""
