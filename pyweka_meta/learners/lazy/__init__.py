"""Instance-based learners."""
