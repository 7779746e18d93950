"""Text to rows of a matrix, and their mean to labels, as Facebook's fastText does it."""
