"""Errors, threads, caches, memory limits and progress reporting."""
