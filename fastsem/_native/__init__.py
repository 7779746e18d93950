"""The hot loops. They take arrays and never see a model."""
