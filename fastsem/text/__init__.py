"""From raw strings to tokens."""
