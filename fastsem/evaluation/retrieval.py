"""Scores for whole texts: how well an index ranks documents, and vectors compare sentences."""

import logging
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastsem._util.checks import whole_number
from fastsem.corpora import EncodedCorpus, RawText
from fastsem.formats.files import Source
from fastsem.formats.retrieval_sets import read_judgements, read_queries
from fastsem.formats.word_pairs import read_word_pairs
from fastsem.models import Doc2Vec
from fastsem.similarities import SentenceEncoder, TextIndex
from fastsem.similarities.embedders import embedded

logger = logging.getLogger(__name__)


def ndcg(
    index: TextIndex,
    queries: Mapping[Any, str] | Source,
    judgements: Mapping[Any, Mapping[Any, int]] | Source,
    topn: int = 10,
) -> tuple[float, float]:
    """Score an index by normalised discounted cumulative gain, with trec_eval's formula.

    A document gains its grade over log2(1 + rank). Ids match if they are written alike, as 7 and
    "7" are.

    Args:
        index: The index, with the ids that the judgements use.
        queries: The queries by id, or a file that `read_queries` takes.
        judgements: By query, the grades by document; or a file that `read_judgements` takes.
        topn: How many results of each query count.

    Returns:
        The mean over the queries that have judgements, and the share of the judged queries that
        were given.

    Raises:
        ValueError: No query has judgements, no judged document is in the index, or a file is
            malformed.

    Example:
        >>> index = TextIndex(["cats purr", "dogs bark"], "bm25", ids=["a", "b"])
        >>> ndcg(index, {1: "cats", 2: "fish"}, {1: {"a": 1}, 2: {"b": 1}})
        (0.5, 1.0)
    """
    topn = whole_number("topn", topn, least=1)
    texts = _by_name(queries if isinstance(queries, Mapping) else read_queries(queries))
    given = judgements if isinstance(judgements, Mapping) else read_judgements(judgements)
    grades = {str(query): _by_name(own) for query, own in given.items()}
    if not (asked := [query for query in texts if query in grades]):
        raise ValueError(
            f"no query has judgements: the queries have ids such as {list(texts)[:3]}, and the "
            f"judgements have {list(grades)[:3]}"
        )
    _check_documents(index, {document for query in asked for document in grades[query]})
    if len(asked) < min(len(texts), len(grades)):
        logger.warning(
            "only %d queries have judgements: do the files number them alike?", len(asked)
        )
    total = 0.0
    for query, hits in zip(asked, index.search_batch([texts[q] for q in asked], topn), strict=True):
        if ideal := _gain(sorted(grades[query].values(), reverse=True)[:topn]):
            total += _gain(grades[query].get(str(id), 0) for id, _ in hits) / ideal
    return total / len(asked), len(asked) / len(grades)


def _by_name(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): value for key, value in mapping.items()}


def _gain(grades: Iterable[int]) -> float:
    return sum(max(grade, 0) / math.log2(1 + rank) for rank, grade in enumerate(grades, 1))


def _check_documents(index: TextIndex, judged: set[str]) -> None:
    missing = sorted(judged.difference(map(str, ids := index.ids)))
    if len(missing) == len(judged):
        raise ValueError(
            f"no judged document is in the index: its ids are such as {ids[:3]}, and the "
            f"judgements have {missing[:3]}. Build it with ids=, or --id-field"
        )
    if missing:
        logger.warning(
            "%d of the %d judged documents, such as %r, are not in the index",
            *(len(missing), len(judged), missing[0]),
        )


def sentence_correlation(model: SentenceEncoder | Doc2Vec, pairs: Source) -> tuple[float, float]:
    """Score sentence vectors against human judgements of similarity, as the STS benchmark does.

    Args:
        model: A `SentenceEncoder`, or a `Doc2Vec`, whose sentences `Tokenizer()` reads.
        pairs: A file with two sentences and a score in each row, laid out as word pairs are.

    Returns:
        Spearman's correlation of the cosines with the scores, or NaN for fewer than two pairs; and
        the share of pairs that count, which are those with a known word in both sentences.

    Raises:
        TypeError: `model` is of another class.
        ValueError: The file is malformed.
    """
    from scipy import stats

    if not isinstance(model, (SentenceEncoder, Doc2Vec)):
        raise TypeError(f"pass a Doc2Vec, or SentenceEncoder(vectors), not {model!r:.80}")
    *sides, scores = zip(*read_word_pairs(pairs), strict=True)
    tokenizer = getattr(model, "tokenizer", None)
    one, other = (embedded(model, EncodedCorpus(RawText(s, tokenizer=tokenizer))) for s in sides)
    counts = one.any(axis=1) & other.any(axis=1)
    cosines = np.einsum("ij,ij->i", one, other)[counts]
    value = stats.spearmanr(cosines, np.array(scores)[counts])[0] if len(cosines) > 1 else math.nan
    return float(value), float(counts.mean())
