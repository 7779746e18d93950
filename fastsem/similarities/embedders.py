"""The ways in which a `TextIndex` turns documents and queries into dense vectors of length 1."""

import os
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from fastsem import loading
from fastsem._util import sparse
from fastsem.corpora import EncodedCorpus
from fastsem.models import Doc2Vec, LsiModel, TfidfModel
from fastsem.similarities.inverted import InvertedIndex, Mask
from fastsem.similarities.sentences import Rows, SentenceEncoder
from fastsem.vectors.norms import unit


def embedder(method: Any, vectors: Any) -> SentenceEncoder | Doc2Vec:
    """What `embedded` takes, for the method "mean", "sif" or "doc2vec"."""
    model = loading.load(vectors) if isinstance(vectors, (str, os.PathLike)) else vectors
    if method == "doc2vec":
        if not isinstance(model, Doc2Vec):
            raise ValueError(f"the ranking 'doc2vec' needs a Doc2Vec model, not {model!r:.80}")
        return model
    if not isinstance(model, SentenceEncoder):
        return SentenceEncoder(model, method)
    if model.weighting != method:
        raise ValueError(f"the encoder's weighting is {model.weighting!r}, not {method!r}")
    return model


def embedded(model: SentenceEncoder | Doc2Vec, text: EncodedCorpus | list[list[str]]) -> Rows:
    """A text's vector depends on no other text. It is zeros if none of its words is known."""
    if isinstance(model, SentenceEncoder):
        return model.encode(text, normalize=True)
    corpus = text if isinstance(text, EncodedCorpus) else EncodedCorpus(text)
    rows: Rows = unit(model.infer_vectors(corpus))
    is_known = np.array([token in model.wv.key_to_index for token in corpus.tokens], bool)
    seen = np.append(0, np.cumsum(is_known[corpus.ids]))[corpus.checked().starts]
    rows[np.diff(seen) == 0] = 0  # or they would keep the random numbers that they started from
    return rows


class Topics(NamedTuple):
    """LSA of an index's documents as they stood."""

    token2id: dict[str, int]
    weighting: TfidfModel
    model: LsiModel

    @classmethod
    def fitted(
        cls, index: InvertedIndex, is_live: Mask, options: dict[str, Any]
    ) -> tuple["Topics | None", Rows]:
        """The topics, unless there are no words, and a row for every document."""
        vocabulary, (whole,), lengths = index.compacted(is_live)
        if not vocabulary:
            return None, np.zeros((len(is_live), 1), np.float32)
        # The SVD is randomised by term number, so the numbers must not depend on the updates.
        words = sorted(vocabulary)
        parts = whole.starts, whole.documents.astype(np.int64), whole.counts.astype(np.float32)
        counts = sparse.assemble((len(words), len(lengths)), *parts)
        counts = counts[[vocabulary[word] for word in words]].tocsc()
        weighting = TfidfModel(counts, scheme="sklearn")
        weighted = weighting[counts]
        model = LsiModel(weighted, dtype=np.float32, **options)
        rows = np.zeros((len(is_live), model.num_topics), np.float32)
        rows[is_live] = unit(model.transform(weighted))
        return cls({word: number for number, word in enumerate(words)}, weighting, model), rows

    def embedded(self, queries: list[list[str]]) -> Rows:
        known = self.token2id
        bags = [sorted(Counter(known[t] for t in terms if t in known).items()) for terms in queries]
        rows: Rows = unit(self.model.transform([self.weighting[bag] for bag in bags]))
        return rows
