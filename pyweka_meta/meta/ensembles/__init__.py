"""Voting, selection, bagging and boosting."""
