"""The training engine: stochastic gradient descent for every neural model."""
