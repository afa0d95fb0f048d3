"""Linear models, support vector machines and neural networks."""
