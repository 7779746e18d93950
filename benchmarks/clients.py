"""Libraries that are built on gensim, run as they are. Install them with pip's --no-deps.

python benchmarks/clients.py        # on gensim
fastsem run benchmarks/clients.py   # on fastsem
"""

import importlib
import importlib.util
import random
import sys
import tempfile
import time
from typing import Any

import gensim
import networkx
import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

GROUPS, MEMBERS = 20, 100


def communities() -> Any:
    return networkx.planted_partition_graph(GROUPS, MEMBERS, 0.08, 0.003, seed=1)


def recovered(vectors: Any, groups: int) -> str:
    """The adjusted Rand index of k-means on the vectors, whose groups come in order."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    found = KMeans(groups, n_init=20, random_state=0).fit_predict(unit)
    return (
        f"Rand index {adjusted_rand_score(np.arange(len(unit)) * groups // len(unit), found):.3f}"
    )


def alone(name: str) -> Any:
    """A module without its packages' __init__, which import libraries that play no part here."""
    for depth in range(1, name.count(".") + 1):
        if (package := ".".join(name.split(".")[:depth])) not in sys.modules:
            sys.modules[package] = importlib.util.module_from_spec(
                importlib.util.find_spec(package)
            )
    return importlib.import_module(name)


def node2vec() -> str:
    from node2vec import Node2Vec

    graph = communities()
    walker = Node2Vec(graph, quiet=True, seed=1)
    started = time.perf_counter()
    vectors = walker.fit(window=10, min_count=1, workers=2).wv
    seconds = time.perf_counter() - started
    return f"training {seconds:.2f} s, {recovered(vectors[list(map(str, graph))], GROUPS)}"


def deepwalk() -> str:
    model = alone("karateclub.node_embedding.neighbourhood.deepwalk").DeepWalk(workers=2)
    model.fit(communities())
    return recovered(model.get_embedding(), GROUPS)


def graph2vec() -> str:
    graphs = [networkx.watts_strogatz_graph(30, k, 0.1, n) for k in (2, 4, 6) for n in range(100)]
    model = alone("karateclub.graph_embedding.graph2vec").Graph2Vec(workers=2, down_sampling=0)
    model.fit(graphs)
    return f"{recovered(model.get_embedding(), 3)}, inferred {recovered(model.infer(graphs), 3)}"


def compress_fasttext() -> str:
    import compress_fasttext as library

    words = [f"{stem}{n}" for stem in ("walk", "talk", "read") for n in range(300)]
    texts = [random.choices(words[n % 3 * 300 :][:300], k=20) for n in range(3000)]
    vectors, results = gensim.models.FastText(texts, vector_size=32, bucket=3000).wv, []
    for small in (
        library.prune_ft_freq(vectors, 500, 2000, pq=False),
        library.prune_ft_freq(vectors, 500, 2000, pq=True, qdim=16),
        library.prune_ft(vectors, 500, 2000),
        library.quantize_ft(vectors, qdim=16),
        library.svd_ft(vectors, 16),
    ):
        cosine = gensim.matutils.unitvec(small["walk7x"]) @ gensim.matutils.unitvec(
            vectors["walk7x"]
        )
        results.append(f"{cosine:.2f} {small.most_similar('walk7x')[0][0][:4]}")
        with tempfile.TemporaryDirectory() as folder:
            small.save(f"{folder}/small")
            trusted = (
                {"trusted": library_classes(library)} if hasattr(gensim, "__fastsem__") else {}
            )
            again = library.CompressedFastTextKeyedVectors.load(f"{folder}/small", **trusted)
            assert np.allclose(again["walk7x"], small["walk7x"])
    return ", ".join(results)


def library_classes(library: Any) -> list[type]:
    modules = [module for name, module in sys.modules.items() if name.startswith(library.__name__)]
    return [
        thing for module in modules for thing in vars(module).values() if isinstance(thing, type)
    ]


def pyrdf2vec() -> str:
    from pyrdf2vec import RDF2VecTransformer
    from pyrdf2vec.embedders import FastText, Word2Vec
    from pyrdf2vec.graphs import KG, Vertex
    from pyrdf2vec.walkers import RandomWalker

    graph, knowledge = networkx.planted_partition_graph(4, 25, 0.4, 0.01, seed=1), KG()
    for edge in graph.to_directed().edges:
        first, second = (Vertex(f"http://example.org/node#{node}") for node in edge)
        knowledge.add_walk(first, Vertex("link", predicate=True, vprev=first, vnext=second), second)
    names, results = [f"http://example.org/node#{node}" for node in graph], []
    for embedder in Word2Vec(epochs=10), FastText(epochs=10, vector_size=50, bucket=1000):
        transformer = RDF2VecTransformer(embedder, [RandomWalker(4, 50, md5_bytes=None)])
        results.append(recovered(np.array(transformer.fit_transform(knowledge, names)[0]), 4))
    return ", ".join(results)


if __name__ == "__main__":
    for name in sys.argv[1:] or [
        "node2vec",
        "deepwalk",
        "graph2vec",
        "compress_fasttext",
        "pyrdf2vec",
    ]:
        random.seed(1)
        print(f"{name:<18}", globals()[name](), flush=True)
