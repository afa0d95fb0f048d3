"""Base learners and regressors."""
