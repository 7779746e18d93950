"""From text to token ids, character n-grams and phrases."""
