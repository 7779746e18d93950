"""A tiny object of every class that can be saved, and a question for each.

`python tests/specimens.py FOLDER` saves them with their answers, beside some pickles and
checkpoints. tests/data keeps such a folder for each version of the format, as its release wrote it.
Paths are relative, so the folder must be the working directory.
"""

import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
from scipy import sparse

import fastsem
from fastsem import corpora, interfaces, matutils, models, similarities, utils
from fastsem.evaluation import WordSenses
from fastsem.models.callbacks import Checkpoint
from fastsem.models.doc2vec import TaggedDocument
from fastsem.models.phrases import FrozenPhrases
from fastsem.sklearn import EmbeddingVectorizer, FastTextClassifier, LsaTransformer, TfidfVectorizer

#: Even sentences have the words a0 to a5, and odd ones b0 to b5.
TEXT = [[f"{'ab'[n % 2]}{(n // 2 + i * i) % 6}" for i in range(3 + n % 5)] for n in range(60)]
LONG_TEXT = TEXT * 300  # a stream of it has two batches
LINES = [" ".join(words) for words in TEXT]
CHINESE = ["我住在北京。", "北京 是首都", "東京タワーへ行く", "ภาษาไทย ง่าย", "Beijing 北京, Café"]
TINY = {"vector_size": 3, "min_count": 1, "epochs": 2, "workers": 1}
LABELS, NGRAMS = [words[0][0] for words in TEXT], {"word_ngrams": 2, "max_n": 2, "bucket": 50}
BAG = [(0, 2), (1, 1), (4, 3)]
PICKLED = "word2vec fasttext doc2vec glove many-keys dictionary tfidf phrases text-index".split()  # noqa: SIM905


def tagged(text, first=0):
    return [TaggedDocument(words, [first + n % 4, words[0][0]]) for n, words in enumerate(text)]


def table(keys):
    vectors = models.KeyedVectors(2)
    vectors.add_vectors(keys, np.random.default_rng(0).normal(size=(len(keys), 2)))
    return vectors


def words_of(model):
    wv = getattr(model, "wv", model)
    return wv.index_to_key, wv[wv.index_to_key], wv.most_similar([wv.index_to_key[1]], topn=2)


def documents_of(model):
    return words_of(model), model.dv[[*model.dv.index_to_key[-5:]]], model.dv.index_to_key[-5:]


def specimens():
    """By name, an object and its question."""
    Path("text.txt").write_text("\n".join(LINES[:4]) + "\n", newline="\n")
    dictionary = corpora.Dictionary(TEXT)
    bags = [dictionary.doc2bow(words) for words in TEXT[:5]]
    counts, width = matutils.corpus2csc(bags, len(dictionary)), len(dictionary)
    corpora.MmCorpus.serialize("bags.mm", bags)
    tfidf, lsi = models.TfidfModel(bags), models.LsiModel(bags, 2, dictionary)
    phrases = models.Phrases(TEXT, min_count=1, threshold=0.5, connector_words=["a2"])
    wv = table(list(dictionary.token2id))
    near = similarities.WordEmbeddingSimilarityIndex(wv)
    terms = similarities.SparseTermSimilarityMatrix(near, dictionary, nonzero_limit=2)
    groups = {
        words_of: {
            "word2vec": models.Word2Vec(TEXT, **TINY, sg=1, hs=1),
            "glove": models.GloVe(TEXT, **TINY),
            "ppmi-svd": models.PpmiSvd(TEXT, vector_size=3, min_count=1),
            "odd-keys": table(["北京", "a\nb", 7, (1, "x"), b"raw", 2.5]),
            "many-keys": table([f"k{n}" for n in range(120)]),
        },
        lambda model: (words_of(model), getattr(model, "wv", model)["a0b1"]): {
            "fasttext": (fasttext := models.FastText(TEXT, **TINY, bucket=50)),
            "fasttext-vectors": fasttext.wv,
        },
        lambda model: (model["a0b1"], model.most_similar("a0", topn=2)): {
            "quantized-vectors": fasttext.wv.quantize(part_size=2),
        },
        lambda model: (model.labels, model.predict_proba(LINES[:2])): {
            "classifier": (classifier := models.TextClassifier(LINES, LABELS, **TINY, **NGRAMS)),
            "quantized-classifier": classifier.quantize(20, outputs=True),
        },
        lambda model: model.predict_proba(LINES[:2]): {
            "fasttext-classifier": FastTextClassifier(n_jobs=1).fit(LINES, LABELS)
        },
        documents_of: {
            "doc2vec": models.Doc2Vec(tagged(TEXT), **TINY),
            "doc2vec-gaps": models.Doc2Vec(tagged(TEXT, 10), **TINY, dm_concat=1, dm_tag_count=2),
        },
        lambda model: (model.index_to_key, model.matrix): {
            "cooccurrence": models.Cooccurrence(TEXT, min_count=1)
        },
        lambda model: model.atoms: {"senses": WordSenses(wv, atoms=2)},
        lambda model: (model.token2id, model.dfs, model.cfs, model.doc2bow(TEXT[0])): {
            "dictionary": dictionary
        },
        lambda model: dict(model.items()): {"fake-dict": utils.FakeDict(3)},
        lambda model: model[BAG]: {
            "tfidf": tfidf,
            "tfidf-smart": models.TfidfModel(dictionary=dictionary, smartirs="Ltb"),
            "tfidf-textbook": models.TfidfModel(bags, scheme="textbook"),
            "okapi": models.OkapiBM25Model(bags),
            "lucene": models.LuceneBM25Model(bags),
            "atire": models.AtireBM25Model(bags),
            "log-entropy": models.LogEntropyModel(bags),
            "norm": models.NormModel(bags, "l1"),
            "lsi": lsi,
            "vocab-transform": models.VocabTransform({0: 5, 4: 1}),
            "dense-index": similarities.MatrixSimilarity(bags, num_features=width),
            "sparse-index": similarities.SparseMatrixSimilarity(bags, width),
            "sharded-index": similarities.Similarity("shard", bags, width, shardsize=3),
            "soft-cosine": similarities.SoftCosineSimilarity(bags, terms),
        },
        lambda model: (model.u, model.s): {"projection": lsi.projection},
        lambda model: model[TEXT[0]]: {"wmd": similarities.WmdSimilarity(TEXT[:3], wv)},
        lambda model: list(model.most_similar("a0", 2)): {
            "embedding-terms": near,
            "uniform-terms": similarities.UniformTermSimilarityIndex(dictionary),
        },
        lambda model: model.matrix: {"term-matrix": terms},
        lambda model: [model[words] for words in TEXT[:6]]: {
            "phrases": phrases,
            "frozen-phrases": FrozenPhrases(phrases),
        },
        lambda tokenizer: [tokenizer(text) for text in CHINESE]: {
            "tokenizer": corpora.Tokenizer(),
            "tokenizer-options": corpora.Tokenizer(strip_accents=True, stop_words=["北京"]),
        },
        lambda index: [dict(index.search(query)) for query in ["北京", "cafe", *CHINESE]]: {
            "text-index": similarities.TextIndex(CHINESE),
            "text-index-bm25": similarities.TextIndex(CHINESE, "bm25"),
            "text-index-lsa": similarities.TextIndex(CHINESE, "lsa", num_topics=4),
            "text-index-fused": similarities.TextIndex(
                CHINESE, "bm25+sif", ids=list("abcde"), vectors=table(["北京", "首都", "café"])
            ),
        },
        lambda encoder: encoder.encode(LINES[:2]): {
            "sentence-encoder": similarities.SentenceEncoder(wv)
        },
        lambda model: model.transform(LINES[:2] + CHINESE): {
            "tfidf-vectorizer": TfidfVectorizer(ngram_range=(1, 2), max_features=9).fit(LINES),
            "embedding-vectorizer": EmbeddingVectorizer(
                table(["a0", "b1", "北京", "我住在北京", "是首都"]), "sif"
            ).fit(LINES + CHINESE),
        },
        lambda model: model.transform(np.eye(2, width)): {
            "lsa-transformer": LsaTransformer(2).fit(counts.T)
        },
        list: {
            "mm-corpus": corpora.MmCorpus("bags.mm"),
            "text-corpus": corpora.TextCorpus(
                "text.txt", tokenizer=utils.tokenize, token_filters=[]
            ),
            "dense-corpus": matutils.Dense2Corpus(counts.toarray()),
            "sparse-corpus": matutils.Sparse2Corpus(counts),
            "counted-corpus": dictionary.corpus2bow(TEXT[:3]),
            "weighted-corpus": tfidf[bags],
            "transformed-corpus": interfaces.TransformedCorpus(tfidf, bags),
            "phrased-corpus": phrases[TEXT[:3]],
            "sliced-corpus": utils.SlicedCorpus(bags, [3, 1]),
            "clipped-corpus": utils.ClippedCorpus(bags, 2),
            "repeated-corpus": utils.RepeatCorpus(bags[:2], 3),
        },
    }
    return {name: (thing, ask) for ask, group in groups.items() for name, thing in group.items()}


def flat(answer):
    """Its strings and numbers, in order."""
    if sparse.issparse(answer):
        answer = answer.toarray()
    if isinstance(answer, dict):
        answer = sorted(answer.items())
    if isinstance(answer, (list, tuple, np.ndarray)):
        return [part for item in answer for part in flat(item)]
    return [str(answer) if isinstance(answer, (str, bytes)) else round(float(answer), 7)]


class Again:
    def __init__(self, items):
        self.items = items

    def __iter__(self):
        return iter(self.items)


#: The class, corpus and options of runs whose second checkpoint is kept.
RUNS = {
    "word2vec": (models.Word2Vec, LONG_TEXT, {}),
    "word2vec-streamed": (models.Word2Vec, Again(LONG_TEXT), {"sg": 1}),
    "fasttext": (models.FastText, LONG_TEXT, {"bucket": 50}),
    "doc2vec": (models.Doc2Vec, tagged(LONG_TEXT), {}),
    "glove": (models.GloVe, LONG_TEXT, {}),
}


class Killed(Exception):
    pass


class SecondCheckpoint(Checkpoint):
    def pause(self, model):
        model.save(self.path)
        raise Killed


def save_checkpoints():
    from contextlib import suppress

    from distributed import Client

    from fastsem import distributed
    from fastsem.training import epochs

    epochs._STRETCH = 70_000  # so that there is a pause within an epoch
    for name, (kind, corpus, options) in RUNS.items():
        with suppress(Killed):
            kind(corpus, **TINY, **options, callbacks=[SecondCheckpoint(f"{name}.checkpoint")])
    with Client(n_workers=2, host="127.0.0.1", dashboard_address=None) as client:
        for kind in models.Word2Vec, models.GloVe:
            saving = [SecondCheckpoint(f"{kind.__name__.lower()}-cluster.checkpoint")]
            with suppress(Killed):
                distributed.train(client, kind(**TINY), "text.txt", None, 20, callbacks=saving)


if __name__ == "__main__":
    os.makedirs(sys.argv[1])
    os.chdir(sys.argv[1])
    answers = []
    for name, (thing, ask) in specimens().items():
        thing.save(f"{name}.model")
        answers.append(f'"{name}": {json.dumps(flat(ask(fastsem.load(f"{name}.model"))))}')
        if name in PICKLED:
            Path(f"{name}.pickle").write_bytes(pickle.dumps(thing))
    Path("answers.json").write_text("{\n" + ",\n".join(answers) + "\n}\n")
    save_checkpoints()
