"""Cleaning and stemming English text, under gensim's names."""

from fastsem.parsing import porter, preprocessing
from fastsem.parsing.porter import PorterStemmer
from fastsem.parsing.preprocessing import (
    preprocess_documents,
    preprocess_string,
    read_file,
    read_files,
    remove_stopwords,
    split_alphanum,
    stem_text,
    strip_multiple_whitespaces,
    strip_non_alphanum,
    strip_numeric,
    strip_punctuation,
    strip_short,
    strip_tags,
)

__all__ = [
    "PorterStemmer",
    "porter",
    "preprocess_documents",
    "preprocess_string",
    "preprocessing",
    "read_file",
    "read_files",
    "remove_stopwords",
    "split_alphanum",
    "stem_text",
    "strip_multiple_whitespaces",
    "strip_non_alphanum",
    "strip_numeric",
    "strip_punctuation",
    "strip_short",
    "strip_tags",
]
