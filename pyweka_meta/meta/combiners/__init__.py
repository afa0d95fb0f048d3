"""Meta-learners that are trained on level-one data."""
