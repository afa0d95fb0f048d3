"""Decision, regression and model trees."""
