"""Helpers under gensim's names."""

from smart_open import open

from fastsem._helpers import (
    FakeDict,
    dict_from_corpus,
    flatten,
    get_max_id,
    grouper,
    identity,
    iter_windows,
    keep_vocab_item,
    merge_counts,
    open_file,
    prune_vocab,
    revdict,
    sample_dict,
    save_as_line_sentence,
    strided_windows,
    trim_vocab_by_freq,
)
from fastsem.corpora.bags import is_corpus
from fastsem.corpora.views import ClippedCorpus, RepeatCorpus, SlicedCorpus
from fastsem.storage.saveload import SaveLoad
from fastsem.text.simple import (
    deaccent,
    decode_htmlentities,
    simple_preprocess,
    simple_tokenize,
    to_unicode,
    to_utf8,
    tokenize,
)
from fastsem.training.vocabulary import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP

any2unicode, any2utf8, chunkize_serial = to_unicode, to_utf8, grouper

__all__ = [
    "RULE_DEFAULT",
    "RULE_DISCARD",
    "RULE_KEEP",
    "ClippedCorpus",
    "FakeDict",
    "RepeatCorpus",
    "SaveLoad",
    "SlicedCorpus",
    "any2unicode",
    "any2utf8",
    "chunkize_serial",
    "deaccent",
    "decode_htmlentities",
    "dict_from_corpus",
    "flatten",
    "get_max_id",
    "grouper",
    "identity",
    "is_corpus",
    "iter_windows",
    "keep_vocab_item",
    "merge_counts",
    "open",
    "open_file",
    "prune_vocab",
    "revdict",
    "sample_dict",
    "save_as_line_sentence",
    "simple_preprocess",
    "simple_tokenize",
    "strided_windows",
    "to_unicode",
    "to_utf8",
    "tokenize",
    "trim_vocab_by_freq",
]
