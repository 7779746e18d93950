"""fastsem under gensim's name. The patch lasts for a process, so each test has its own."""

import importlib
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import fastsem

NAMES = {
    "": "models corpora similarities matutils utils parsing interfaces downloader",
    "models": "Word2Vec FastText Doc2Vec KeyedVectors Phrases TfidfModel LsiModel VocabTransform "
    "OkapiBM25Model LuceneBM25Model AtireBM25Model LogEntropyModel NormModel word2vec phrases",
    "models.word2vec": "LineSentence Text8Corpus PathLineSentences FAST_VERSION MAX_WORDS_IN_BATCH",
    "models.keyedvectors": "Word2VecKeyedVectors Doc2VecKeyedVectors EuclideanKeyedVectors",
    "models.fasttext": "FastTextKeyedVectors load_facebook_vectors load_facebook_model "
    "save_facebook_model ft_ngram_hashes ft_hash_bytes compute_ngrams compute_ngrams_bytes",
    "models.doc2vec": "TaggedDocument TaggedLineDocument",
    "models.callbacks": "CallbackAny2Vec",
    "models.phrases": "FrozenPhrases Phraser ENGLISH_CONNECTOR_WORDS original_scorer npmi_scorer",
    "models.tfidfmodel": "df2idf",
    "models.lsimodel": "stochastic_svd",
    "corpora": "Dictionary MmCorpus TextCorpus dictionary",
    "similarities": "SparseTermSimilarityMatrix WordEmbeddingSimilarityIndex",
    "similarities.docsim": "MatrixSimilarity SparseMatrixSimilarity Similarity WmdSimilarity "
    "SoftCosineSimilarity",
    "matutils": "unitvec argsort cossim corpus2csc corpus2dense sparse2full full2sparse "
    "Sparse2Corpus Dense2Corpus zeros_aligned",
    "utils": "simple_preprocess SaveLoad tokenize deaccent to_unicode any2unicode to_utf8 open "
    "is_corpus save_as_line_sentence RULE_DEFAULT RULE_DISCARD RULE_KEEP",
    "parsing.preprocessing": "strip_tags STOPWORDS",
    "interfaces": "TransformedCorpus",
    "scripts.glove2word2vec": "glove2word2vec",
    "test.utils": "common_texts",
    "downloader": "load info",
}
WITHOUT_GENSIM = """
        import importlib.machinery as machinery
        find = machinery.PathFinder.find_spec
        machinery.PathFinder.find_spec = lambda n, *rest: None if n == "gensim" else find(n, *rest)
"""


@pytest.mark.parametrize("path", NAMES)
def test_gensims_names_are_here(path):
    module = importlib.import_module(f"fastsem.{path}".rstrip("."))
    assert [name for name in NAMES[path].split() if not hasattr(module, name)] == []


@pytest.mark.parametrize("start", ["", WITHOUT_GENSIM], ids=["installed", "absent"])
def test_the_patch(python, start):
    script = """
        import importlib.metadata, pickle, sys
        import fastsem
        assert "gensim" not in sys.modules
        fastsem.patch_gensim()
        fastsem.patch_gensim()
        import gensim.downloader, gensim.models.word2vec
        from gensim.models import Word2Vec
        from gensim.test.utils import common_texts
        assert Word2Vec is gensim.models.word2vec.Word2Vec is fastsem.models.Word2Vec
        assert gensim.__version__ == importlib.metadata.version("gensim") == "4.4.0"
        gensim.parsing.preprocessing.STOPWORDS = {"cat"}
        assert gensim.parsing.remove_stopwords("the cat") == "the"
        print(len(pickle.loads(pickle.dumps(Word2Vec(common_texts, min_count=1))).wv))
        print("scipy" in sys.modules)
        print(hasattr(gensim.models, "LdaModel"))
    """
    assert python(start + script).split() == ["12", "False", str(not start)]


@pytest.mark.parametrize("first", ["pass", "import gensim"])
def test_what_fastsem_lacks_comes_from_gensim(python, first):
    script = f"""
        {first}
        import fastsem
        fastsem.patch_gensim()
        from gensim.models import *
        from gensim.models.nmf import Nmf
        from gensim.models.ldamodel import LdaModel as Lda
        from gensim.corpora import Dictionary, MmCorpus
        from gensim.similarities import MatrixSimilarity
        from gensim.test.utils import common_texts
        terms = Dictionary(common_texts)
        MmCorpus.serialize("c.mm", terms.corpus2bow(common_texts))
        corpus = TfidfModel(dictionary=terms)[MmCorpus("c.mm")]
        for names in None, terms:
            LdaModel(corpus, 2, names).save("lda")
        lda = Lda.load("lda")
        coherence = CoherenceModel(lda, corpus=corpus, dictionary=terms, coherence="u_mass")
        print(Lda is LdaModel, type(lda.id2word).__module__, coherence.get_coherence() < 0)
        print(len(MatrixSimilarity(lda[corpus])), Nmf(corpus, 2, terms).num_topics)
    """
    assert python(script).split() == ["True", "fastsem.patch.gensim", "True", "9", "2"]


def test_threads_see_only_fastsem_while_the_real_gensim_loads(python):
    script = """
        import time
        from concurrent.futures import ThreadPoolExecutor
        import fastsem
        fastsem.patch_gensim()
        def fetch(path):
            exec("from gensim.{} import {} as found".format(*path.split()), names := {})
            return names["found"]
        paths = ["models LdaModel", "models.ldamodel LdaModel", *["models.nmf Nmf"] * 2]
        with ThreadPoolExecutor(4) as pool:
            loading, seen = [pool.submit(fetch, path) for path in paths], set()
            while not (seen and all(each.done() for each in loading)):
                seen.add(fetch("models Word2Vec"))
                time.sleep(0.01)
        lda, same_lda, nmf, same_nmf = (each.result() for each in loading)
        print(seen == {fastsem.models.Word2Vec}, lda is same_lda, nmf is same_nmf)
        print(issubclass(lda, fastsem.utils.SaveLoad))
    """
    assert python(script).split() == ["True", "True", "True", "False"]


def test_under_the_patch_types_are_named_for_gensim_and_files_are_not(python, tmp_path):
    script = """
        import pickle, fastsem
        from fastsem.test.utils import common_texts
        model = fastsem.models.FastText(common_texts, min_count=1, bucket=9)
        model.save("before")
        fastsem.patch_gensim()
        import gensim
        gensim.models.FastText.load("before")
        model.save("after")
        with open("pickle", "wb") as file:
            pickle.dump(model, file)
        print(*("gensim" in str(type(each)) for each in (model, model.wv)))
    """
    assert python(script) == "True True"
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()
    for model in (
        fastsem.load(tmp_path / "pickle"),
        pickle.loads((tmp_path / "pickle").read_bytes()),
    ):
        assert (type(model), len(model.wv)) == (fastsem.models.FastText, 12)


def test_fastsem_run(tmp_path):
    (tmp_path / "helper.py").write_text("from gensim.models import Word2Vec\n")
    (tmp_path / "script.py").write_text(
        "import multiprocessing, sys, helper\n"
        "def where(_): return helper.Word2Vec.__module__\n"
        "if __name__ == '__main__':\n"
        "    with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
        "        print(sys.argv[1:], where(0), pool.map(where, [0]))\n"
        "    raise ValueError('its own')\n"
    )
    command = [sys.executable, "-m", "fastsem", "run", tmp_path / "script.py", "--help", "-m"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.stdout == "['--help', '-m'] fastsem.patch.gensim ['fastsem.patch.gensim']\n"
    assert (done.returncode, 'script.py", line 6' in done.stderr) == (1, True)


def test_the_quick_part_of_gensims_own_tests(tmp_path):
    command = [sys.executable, Path(__file__).parents[1] / "upstream" / "run.py", "--quick", "-q"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-5000:]
