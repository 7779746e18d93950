"""Co-occurrence counts, and the models that factor them."""
