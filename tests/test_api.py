"""Public docstrings are there, name every parameter, and their examples run."""

import doctest
import functools
import importlib
import inspect
import pkgutil
import re

import pytest

import fastsem
from fastsem import corpora, matutils, models, similarities, utils
from fastsem.corpora.bags import BagCorpus
from fastsem.corpora.splitting import StoredText
from fastsem.corpora.text_source import TextSource
from fastsem.patch import MIRRORED
from fastsem.test.utils import common_corpus, common_dictionary, common_texts

PUBLIC_MODULES = sorted(
    {name.replace("gensim", "fastsem") for name in MIRRORED}
    | {f"fastsem.{name}" for name in ("distributed", "evaluation", "plot", "sklearn")}
    | {f"fastsem.{name}" for name in ("fasttext.FastText", "fasttext.util", "models.classifier")}
)
MODULES = [
    module.name
    for module in pkgutil.walk_packages(fastsem.__path__, "fastsem.")
    if not module.name.endswith("__main__")
]
#: Special methods whose meaning differs from class to class.
OPERATORS = "__call__", "__getitem__"
#: How corpora hand text to the models. Users do not call these, and the bases describe them.
BETWEEN_STAGES = {*vars(TextSource), *vars(StoredText)}


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("fastsem")


def function_of(member):
    """The function behind a method, a property or another descriptor."""
    for name in "fget", "func", "__func__", "_method":
        member = getattr(member, name, member)
    return member


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


@functools.cache
def public_api():
    """Each public function, class, method and property, with the parameters that it takes.

    A module's public names are its `__all__`, or else those that it defines.
    """
    found = {}
    for module in map(importlib.import_module, PUBLIC_MODULES):
        own = (n for n, v in vars(module).items() if getattr(v, "__module__", 0) == module.__name__)
        for name in getattr(module, "__all__", own):
            if name.startswith("_") or not is_ours(thing := getattr(module, name)):
                continue
            if inspect.isroutine(thing):
                found[thing] = parameters(thing)
            elif inspect.isclass(thing):
                fields = getattr(thing, "_fields", [])
                found[thing] = parameters(thing.__init__) if is_ours(thing.__init__) else fields
                found |= members_of(thing)
    return found


def members_of(kind):
    names = [name for name in dir(kind) if not name.startswith("_") or name in OPERATORS]
    if issubclass(kind, (TextSource, BagCorpus)):
        names = [name for name in names if name not in BETWEEN_STAGES]
    members = (function_of(inspect.getattr_static(kind, name)) for name in names)
    ours = (f for f in members if inspect.isroutine(f) and is_ours(f))
    # A local function stands for a name that gensim 4 removed, and only raises.
    return {f: parameters(f) for f in ours if "<locals>" not in f.__qualname__}


def faults(thing, names):
    """A docstring is never inherited here, since what a subclass changes needs saying."""
    if not (text := thing.__doc__):
        return ["no docstring"]
    if inspect.isclass(thing) and is_ours(thing.__init__):
        text += thing.__init__.__doc__ or ""
    prose = text.partition(">>>")[0]
    return [
        n
        for n in names
        if not re.search(rf"`\**{n}\b|^ +([*\w]+, )*\**{n}(, [*\w]+)*:", prose, re.M)
    ]


def test_the_walk_finds_every_kind_of_member():
    found = {thing.__qualname__: list(names) for thing, names in public_api().items()}
    assert found["Dictionary"] == ["documents", "prune_at"]
    assert found["Dictionary.load_from_text"] == ["fname"]
    assert found["TaggedDocument"] == ["words", "tags"]
    assert {"SaveLoad.load", "Phrases.vocab", "TextFiles.input_files", "strip_tags"} <= set(found)


def test_a_parameter_counts_as_named_in_backticks_or_under_args():
    def example():
        """Takes `a`, and b.

        Args:
            c: One.
            **d: More.

        >>> `e`
        """

    assert faults(example, "abcde") == ["b", "e"]
    assert faults(lambda: None, []) == ["no docstring"]


def test_public_docstrings_name_every_parameter():
    wrong = [
        f"{thing.__module__}.{thing.__qualname__}: {', '.join(found)}"
        for thing, names in public_api().items()
        if (found := faults(thing, names))
    ]
    assert not wrong, "\n".join(sorted(wrong))


@pytest.mark.parametrize("name", [name for name in MODULES if "._native" not in name])
def test_examples_in_docstrings(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert not doctest.testmod(importlib.import_module(name), optionflags=flags).failed


def test_reprs_show_sizes_and_settings_briefly_and_read_nothing():
    bags, terms, unread = common_corpus, common_dictionary, iter(common_texts)
    tfidf, matrix = models.TfidfModel(bags), terms.term_document_matrix(common_texts)
    uniform = similarities.UniformTermSimilarityIndex(terms)
    related = similarities.SparseTermSimilarityMatrix(uniform, terms)
    for thing, shown in [
        (terms, "12 unique tokens"),
        (terms.corpus2bow(unread), "12 unique tokens"),
        (terms.merge_with({}), "old2new={}"),
        (corpora.LineSentence("absent.txt"), "['absent.txt'], max_sentence_length=10000"),
        (corpora.RawText(corpus_file="absent.txt"), "TextFiles<paths=['absent.txt']>"),
        (corpora.RawText(["long " * 999] * 999), "tokenizer=Tokenizer<lowercase=True"),
        (corpora.TextCorpus(), "input=None"),
        (corpora.WikiCorpus("absent.xml", dictionary={}), "input='absent.xml'"),
        (matutils.Sparse2Corpus(matrix), "documents=9, num_terms=12"),
        (matutils.Dense2Corpus(matrix.toarray()), "documents=9"),
        (utils.ClippedCorpus(unread, 2), "max_docs=2"),
        (tfidf[bags * 999], "obj=TfidfModel<num_docs=9, num_nnz=28>"),
        (models.OkapiBM25Model(bags), "terms=12, k1=1.5"),
        (models.AtireBM25Model(), "terms=0"),
        (models.LsiModel(bags, 2), "num_terms=12, num_topics=2, decay=1.0, chunksize=20000"),
        (models.Phrases()[corpora.RawText(unread)], "obj=Phrases<0 vocab"),
        (models.PpmiSvd(common_texts, vector_size=2, min_count=1), "vocab=12, vector_size=2"),
        (similarities.SparseMatrixSimilarity(bags, 12), "documents=9, num_best=None"),
        (similarities.SoftCosineSimilarity(bags, related, 3), "documents=9, num_best=3"),
        (similarities.TextIndex(common_texts), "documents=9, terms=12, ranking='tfidf'"),
        (uniform, "term_similarity=0.5"),
        (related, "terms=12"),
    ]:
        assert str(thing) == repr(thing)
        assert re.fullmatch(rf"{type(thing).__name__}<.{{,500}}>", repr(thing))
        assert shown in repr(thing)
    assert list(unread) == common_texts
