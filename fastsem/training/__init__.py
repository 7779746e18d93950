"""Between the models and the native engine: what to train, on which text, at what rate."""
