"""Corpora: readers of text, the token ids that models train on, and bags of words."""

from fastsem.corpora.dictionary import Dictionary
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.corpora.files import TextFiles
from fastsem.corpora.labeled import LabeledTexts
from fastsem.corpora.mmcorpus import MmCorpus
from fastsem.corpora.raw import RawText
from fastsem.corpora.readers import LineSentence, PathLineSentences, Text8Corpus
from fastsem.corpora.textcorpus import TextCorpus
from fastsem.corpora.wikicorpus import WikiCorpus
from fastsem.text.tokenizer import Tokenizer

__all__ = [
    "Dictionary",
    "EncodedCorpus",
    "LabeledTexts",
    "LineSentence",
    "MmCorpus",
    "PathLineSentences",
    "RawText",
    "Text8Corpus",
    "TextCorpus",
    "TextFiles",
    "Tokenizer",
    "WikiCorpus",
]
