"""Files of text, in the forms that people store it: each becomes a stream of passages."""
