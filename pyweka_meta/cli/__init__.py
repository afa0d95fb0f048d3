"""Argument handling and exit codes."""
