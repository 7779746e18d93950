"""From text to ranked documents. Equal digests mean equal answers.

Settings: `no_below`, the fewest documents that a term must be in for LSA and search (5); `words`,
the most terms in a query (all of a document's); `ngrams`, the longest for the vectorizer (1).
"""

import importlib
import zlib
from typing import Any

import numpy as np
import scipy.sparse.linalg
from measure import Case, Lines, Result, measure

from fastsem import corpora, matutils, models

TOPICS, QUERIES = 200, 1000


def run(program: str, case: Case) -> Result:
    import sklearn.decomposition  # noqa: F401  (imports are not timed, for any program)

    library = importlib.import_module("gensim" if program == "gensim" else "fastsem")
    answer, result = globals()[case.job.replace("-", "_")](program, library, case)
    if answer is not None:
        result.quality["digest"] = zlib.crc32(repr(answer).encode()) % 10**4
    return result


def lines(case: Case) -> list[str]:
    return case.options.corpus.read_text("utf-8").splitlines()


def sentences(library: Any, case: Case) -> Any:
    if case.input == "file":
        return library.models.word2vec.LineSentence(str(case.options.corpus))
    return list(Lines(case.options.corpus)) if case.input == "list" else Lines(case.options.corpus)


def tokenise(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    texts, split = lines(case), library.utils.simple_preprocess
    return measure(lambda: [split(text) for text in texts])


def stem(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    texts = lines(case)
    return measure(lambda: library.parsing.preprocess_documents(texts))


def dictionary(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    texts = sentences(library, case)
    terms, result = measure(lambda: library.corpora.Dictionary(texts))
    return (terms.token2id, terms.dfs, terms.cfs), result


def tfidf_script(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    texts = sentences(library, case)

    def script() -> Any:
        terms = library.corpora.Dictionary(texts)
        bow = [terms.doc2bow(text) for text in texts]
        return list(library.models.TfidfModel(bow)[bow])

    weighted, result = measure(script)
    return [[(term, round(float(w), 9)) for term, w in bag] for bag in weighted[::100]], result


def vectorizer(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    from sklearn.feature_extraction.text import TfidfVectorizer as Theirs

    from fastsem.sklearn import TfidfVectorizer as Ours

    texts, settings = lines(case), {"ngram_range": (1, case.settings.get("ngrams", 1))}
    kind = Ours if program == "fastsem" else Theirs
    matrix, result = measure(lambda: kind(**settings).fit_transform(texts))
    result.quality["largest gap"] = abs(matrix - Ours(**settings).fit_transform(texts)).max()
    return None, result


def phrases(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    texts = sentences(library, case)
    return measure(lambda: list(library.models.Phrases(texts)[texts]))


def weighted(case: Case) -> Any:
    """The corpus's TF-IDF, as a matrix of documents x terms."""
    text = corpora.EncodedCorpus(corpus_file=case.options.corpus)
    terms = corpora.Dictionary(text)
    terms.filter_extremes(case.settings.get("no_below", 5), 1.0, None)
    return models.TfidfModel(dictionary=terms)[terms.term_document_matrix(text)].T


def lsa(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    from sklearn.decomposition import TruncatedSVD

    matrix = weighted(case)
    if program == "sklearn":
        values, result = measure(lambda: TruncatedSVD(TOPICS).fit(matrix).singular_values_)
    else:
        bags, names = (
            list(matutils.Sparse2Corpus(matrix.T)),
            dict(enumerate(range(matrix.shape[1]))),
        )
        values, result = measure(lambda: library.models.LsiModel(bags, TOPICS, names).projection.s)
    if not (exact := case.scratch / "singular-values.npy").exists():
        found = scipy.sparse.linalg.svds(matrix, TOPICS, return_singular_vectors=False, tol=1e-4)
        np.save(exact, np.sort(found)[::-1])
    errors = np.abs(values / np.load(exact) - 1)
    result.quality |= {"mean error": errors.mean(), "largest error": errors.max()}
    return None, result


def search(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    matrix = weighted(case).astype(np.float32)
    picked = matutils.Sparse2Corpus(matrix[:: matrix.shape[0] // QUERIES][:QUERIES].T)
    most = case.settings.get("words")
    queries = [matutils.unitvec(sorted(sorted(b, key=lambda p: -p[1])[:most])) for b in picked]
    if program == "sparse_dot_topn":
        from sparse_dot_topn import sp_matmul_topn

        rows, terms = matutils.corpus2csc(queries, matrix.shape[1], np.float32).T, matrix.T.tocsr()
        threads = case.options.threads
        best, result = measure(
            lambda: sp_matmul_topn(rows, terms, 10, sort=True, n_threads=threads)
        )
        result.quality["sum of scores"] = best.sum()
        return None, result
    index = library.similarities.SparseMatrixSimilarity(None, num_best=10)
    index.index = matrix
    return top_ten(index, queries)


def dense_search(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    matrix = weighted(case).T
    topics = models.LsiModel(matrix, TOPICS, dtype=np.float32).transform(matrix)
    topics /= np.linalg.norm(topics, axis=1, keepdims=True) + 1e-30
    index = library.similarities.MatrixSimilarity(topics, num_best=10, num_features=TOPICS)
    return top_ten(
        index, list(matutils.Dense2Corpus(topics[:: len(topics) // QUERIES][:QUERIES].T))
    )


def top_ten(index: Any, queries: list[Any]) -> tuple[Any, Result]:
    best, result = measure(lambda: index[queries])
    result.quality["sum of scores"] = sum(score for row in best for _, score in row)
    return None, result


def matrix_market(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    bags, path = list(matutils.Sparse2Corpus(weighted(case).T)), str(case.scratch / "corpus.mm")

    def there_and_back() -> Any:
        library.corpora.MmCorpus.serialize(path, bags)
        return list(library.corpora.MmCorpus(path))

    read, result = measure(there_and_back)
    return read[::100], result


def pooling(program: str, library: Any, case: Case) -> tuple[Any, Result]:
    from fastsem.sklearn import EmbeddingVectorizer

    texts = list(Lines(case.options.corpus))
    vectors = models.Word2Vec(texts, epochs=1, workers=1).wv
    if program == "gensim":
        mean = vectors.to_gensim().get_mean_vector
        rows, result = measure(lambda: np.array([mean(text) for text in texts]))
    else:
        rows, result = measure(lambda: EmbeddingVectorizer(vectors).fit_transform(texts))
    result.quality["mean length"] = np.linalg.norm(rows, axis=1).mean()
    return None, result
