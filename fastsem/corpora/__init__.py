"""Corpora: readers of text files, and the token ids that every model trains on."""

from fastsem.corpora.encoded import EncodedCorpus
from fastsem.corpora.readers import LineSentence, PathLineSentences, Text8Corpus

__all__ = ["EncodedCorpus", "LineSentence", "PathLineSentences", "Text8Corpus"]
