"""Options, schemes, the registry, and the contract between learners and models."""
