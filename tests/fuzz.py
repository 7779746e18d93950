"""Feeds a parser damaged files: python tests/fuzz.py PARSER SECONDS [SEED]

The time is the process's own. It runs under a memory cap, and stops at the first input that gives
anything but a result or a clear error, leaving that input in the working folder.
"""

import bz2
import collections
import io
import itertools
import logging
import random
import signal
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import fastsem
from fastsem import corpora, models, similarities
from fastsem.corpora.wikicorpus import WikiCorpus
from fastsem.formats.mediawiki import article_texts
from fastsem.formats.word_pairs import read_word_pairs
from fastsem.models.fasttext import save_facebook_model

TEXT = [["the", "cat", "sat", "on", "the", "mat"], ["é", "한국", "a-rather-long-token", "the"]] * 3
PIECES = [
    *(
        b"\0",
        b"\xff",
        b"\n",
        b"\r",
        b" ",
        b"\t",
        b"-",
        b".",
        b"e",
        b"%",
        b'"',
        b"\xc2",
        b"\xe2\x80",
    ),
    *(
        b"0",
        b"-1",
        b"nan",
        b"1e999",
        b"2147483647",
        b"4294967296",
        b"9" * 30,
        b"null",
        b"[]",
        b"{}",
    ),
    *(n.to_bytes(size, "little", signed=True) for size in (4, 8) for n in (-1, 0, 1, 2**31 - 1)),
]
CLEAR = ValueError, EOFError, NotImplementedError


def written(folder, *savers):
    for save in savers:
        save(folder / "sample")
        yield (folder / "sample").read_bytes()


def corpus(folder):
    def read(path):
        expected = [
            line.split()
            for line in path.read_bytes()
            .decode("utf-8-sig", "replace")
            .replace("\r", "\n")
            .split("\n")
        ]
        assert list(corpora.EncodedCorpus(corpus_file=path)) == list(filter(None, expected))
        corpora.Dictionary(corpora.RawText(corpus_file=path))

    return ["\n".join(map(" ".join, TEXT)).encode()], read


def word2vec(folder):
    save = models.Word2Vec(TEXT, vector_size=3, min_count=1).wv.save_word2vec_format
    savers = save, lambda p: save(p, binary=True), lambda p: save(p, write_header=False)
    return list(written(folder, *savers)), lambda path: fastsem.load(path).get_normed_vectors()


def facebook(folder):
    modes = itertools.cycle([None, "r"])

    def read(path):
        vectors = models.fasttext.load_facebook_vectors(path, mmap=next(modes))
        vectors[[word for word in ("cat", "unknown") if word in vectors]]

    text, small = [*TEXT, ["</s>"]], {"vector_size": 2, "min_count": 1, "bucket": 5}
    trained = (models.FastText(text, hs=hs, **small) for hs in (0, 1))
    samples = list(written(folder, *(lambda p, m=m: save_facebook_model(m, p) for m in trained)))
    version_11 = samples[0][:4] + b"\x0b" + samples[0][5:]
    oldest = samples[0][8:].replace(b"\xff" * 8, b"", 1)
    for rows in len(words := {word for line in text for word in line}) + 5, len(words):
        shape = np.array([rows, 2], "<i8").tobytes()
        oldest = oldest.replace(b"\0" + shape, shape)
    (folder / "sample").write_bytes(oldest)
    read(folder / "sample")
    return [*samples, version_11, oldest], read


def quantized(folder):
    """Facebook's own classifiers, of every loss, and quantised word vectors."""
    modes = itertools.cycle([None, "r"])

    def read(path):
        model = fastsem.load(path, next(modes))
        if isinstance(model, models.TextClassifier):
            model.predict(["the cat sat", "한국 é", ""], k=2)
            model.predict_proba("the mat")
        elif "cats" in (vectors := getattr(model, "wv", model)):
            vectors["cats"]

    lines, small = list(map(" ".join, TEXT)), {"vector_size": 1, "bucket": 9, "max_n": 3}
    model = models.TextClassifier(lines, list("abc" * 2), word_ngrams=2, **small)
    vectors = models.FastText(TEXT, min_count=1, **small).wv.quantize()
    savers = model.quantize(8, outputs=True).save_facebook, vectors.save_facebook
    given = (Path(__file__).parent / "data" / "fasttext").glob("*.[bf]*")
    return [*written(folder, *savers), *(path.read_bytes() for path in sorted(given))], read


def stanford(folder):
    def read(path):
        for name, part in zip(
            ("words", "records"), path.read_bytes().partition(b"<>")[::2], strict=True
        ):
            (folder / name).write_bytes(part)
        models.Cooccurrence.load_stanford_format(folder / "words", folder / "records").ppmi()

    models.Cooccurrence(TEXT, min_count=1).save_stanford_format(
        folder / "words", folder / "records"
    )
    return [(folder / "words").read_bytes() + b"<>" + (folder / "records").read_bytes()], read


def matrix_market(folder):
    bags = corpora.Dictionary(TEXT).corpus2bow(TEXT)
    samples = list(written(folder, lambda path: corpora.MmCorpus.save_corpus(path, bags)))
    return samples, lambda path: list(itertools.islice(corpora.MmCorpus(path), 1000))


def saved(folder):
    terms = corpora.Dictionary(TEXT)
    bags, small = list(terms.corpus2bow(TEXT)), {"vector_size": 2, "min_count": 1, "workers": 1}
    uses = {
        models.Word2Vec(TEXT, hs=1, **small): lambda m: m.train(TEXT, total_examples=6, epochs=1),
        models.FastText(TEXT, bucket=5, **small): lambda m: m.wv.most_similar("cats"),
        models.GloVe(TEXT, **small): lambda m: m.train(TEXT, epochs=1),
        models.Phrases(TEXT, 1, 1): lambda m: list(m[TEXT]),
        models.TfidfModel(dictionary=terms, smartirs="ltb"): lambda m: list(m[bags]),
        models.LsiModel(bags, 2, terms): lambda m: list(m[bags]),
        similarities.SparseMatrixSimilarity(bags, len(terms), num_best=2): lambda m: m[bags],
        similarities.Similarity(folder / "shard", bags, len(terms), 2): lambda m: m[bags],
    }
    by_kind = {type(model): use for model, use in uses.items()}

    def read(path):
        model = fastsem.load(path)
        try:  # its attributes may be any values now: using it may raise, but never crash
            by_kind[type(model)](model)
        except Exception as error:
            raise ValueError from error

    return list(written(folder, *(model.save for model in uses))), read


def exported(folder, *endings):
    vectors = models.Word2Vec([*TEXT, ["=1", 'a,"b"']], vector_size=3, min_count=1).wv
    for ending in endings:
        vectors.export(folder / f"input{ending}")
    return [(folder / f"input{ending}").read_bytes() for ending in endings]


def read_vectors(path):
    vectors = fastsem.load(path)
    assert vectors.vectors.shape == (len(vectors), vectors.vector_size)
    assert np.isfinite(vectors.vectors).all()


def arrays(folder):
    return exported(folder, ".npy", ".safetensors"), read_vectors


def parquet(folder):
    return exported(folder, ".parquet"), read_vectors


def csv(folder):
    samples = [*exported(folder, ".csv", ".tsv"), b"Title\n;word;d1;d2\n0;a;1,5;2\n1;b;3;4\n;;;\n"]
    return samples, lambda path: read_vectors(path.replace(folder / "input.csv"))


def word_pairs(folder):
    samples = [
        b"word1\tword2\tPOS\tSimLex999\tSD\nold\tnew\tA\t1.58\t0.4\nhot\tcold\tA\t2\t1\n",
        b'# note\n7,5;"a b";c\n2;d;e\n',
    ]
    return samples, read_word_pairs


def mediawiki(folder):
    text = (
        "''A'' {{b|{{c}}}} [[d|e]] [[File:f.png|g]] [http://h i] &lt;ref&gt;j&lt;/ref&gt; é\n"
        "{| class=k\n|-\n!l!!m\n|style=n|o||p\n|}\n== q ==\n* __TOC__ &amp;#65;\n[[fr:r]]"
    )
    page = f"<page><title>A</title><id>1</id><revision><text>{text}</text></revision></page>"
    names = '<siteinfo><namespaces><namespace key="6">Datei</namespace></namespaces></siteinfo>'
    dump = f"<mediawiki>{names}{page}</mediawiki>".encode()

    def read(path):
        list(WikiCorpus(path, 1, dictionary={}).get_texts())
        list(article_texts(io.BytesIO(path.read_bytes()), "dump", 1))

    return [dump, dump, bz2.compress(dump[:99]) + bz2.compress(dump[99:])], read


PARSERS = {
    parser.__name__: parser
    for parser in (
        *(corpus, mediawiki, word_pairs, stanford, matrix_market),
        *(word2vec, facebook, quantized, arrays, parquet, csv, saved),
    )
}


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        at, size, piece = rng.randrange(len(data) + 1), rng.randrange(1, 9), rng.choice(PIECES)
        digits = [i for i in range(at, min(at + 60, len(data))) if chr(data[i]).isdigit()]
        match rng.randrange(8):
            case 0:
                del data[at : at + size]
            case 1:
                data[at:at] = piece
            case 2:
                data[at:at] = data[at : at + size] * rng.choice([1, 2, 300])
            case 3:
                data[at : at + 1] = rng.randbytes(1)
            case 4 if rng.random() < 0.3:
                del data[at:]
            case 5 | 6 if digits:
                data[digits[0]] = rng.choice(b"0123456789")
            case _:
                data[at : at + len(piece)] = piece
    return bytes(data)


def fuzz(name, folder, seed):
    """Yields whether each input was read."""
    (samples, read), rng, path = PARSERS[name](folder), random.Random(seed), folder / "input"
    survivors = collections.deque(samples, 50)
    while True:
        path.write_bytes(data := damaged(rng.choice(rng.choice([samples, survivors])), rng))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                read(path)
        except CLEAR:
            yield False
        else:
            if len(data) < 1 << 14:  # what was read gets further next time
                survivors.append(data)
            yield True


def main(name, seconds, seed="0"):
    import faulthandler
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
    stopped = []
    signal.signal(signal.SIGTERM, lambda *_: stopped.append(True))
    logging.disable()
    faulthandler.enable()
    folder, outcomes = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-", dir=".")), [0, 0]
    for was_read in fuzz(name, folder, int(seed)):
        faulthandler.dump_traceback_later(300, exit=True)
        outcomes[was_read] += 1
        if time.process_time() > float(seconds) or stopped:
            break
    print(f"{name}: {outcomes[1]:,} read, {outcomes[0]:,} refused, in {time.process_time():.0f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
