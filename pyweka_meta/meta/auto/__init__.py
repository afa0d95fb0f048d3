"""AutoStack: a pool of learners that follows from the shape of the data, and its training."""
