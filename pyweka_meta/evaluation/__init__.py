"""Testing a scheme, its statistics, and their text layouts."""
