"""Learning parameters: the trainer contract, the training data, estimation and model selection."""
