"""The plots. A `model` is a KeyedVectors, or has one as `wv`; `ax` is by default a new figure's."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastsem._native.encoder import as_list
from fastsem.plot.labels import label_points, text_style
from fastsem.plot.layout import Method, flatten
from fastsem.text.display import printable
from fastsem.vectors.table import Key

_TITLES = {"pca": "PCA", "svd": "SVD", "tsne": "t-SNE"}


def words(
    model: Any,
    keys: Iterable[Key] | int = 100,
    method: Method = "pca",
    ax: Any = None,
    seed: int = 1,
) -> Any:
    """Some words, or so many of the commonest, by "pca", "svd" or "tsne"."""
    vectors = getattr(model, "wv", model)
    chosen = vectors.index_to_key[:keys] if isinstance(keys, int) else as_list(keys)
    return _scatter(vectors, dict.fromkeys(chosen, "C0"), method, ax, seed)[0]


def neighbourhoods(
    model: Any,
    keys: Iterable[Key],
    topn: int = 10,
    method: Method = "pca",
    ax: Any = None,
    seed: int = 1,
) -> Any:
    """Each word with its `topn` neighbours, in a colour of their own."""
    vectors, heads = getattr(model, "wv", model), list(dict.fromkeys(as_list(keys)))
    colours = {key: f"C{number}" for number, key in enumerate(heads)}
    found = zip(heads, vectors.most_similar_batch(heads, topn), strict=True)
    links = [(score, key, head) for head, near in found for key, score in near]
    for _, key, head in sorted(links, key=lambda link: -link[0]):
        colours.setdefault(key, colours[head])
    return _scatter(vectors, colours, method, ax, seed, len(heads))[0]


def analogies(
    model: Any,
    pairs: Iterable[tuple[Key, Key]],
    method: Method = "pca",
    ax: Any = None,
    seed: int = 1,
) -> Any:
    """An arrow for each pair, such as ("france", "paris"). Those of one relation run alike."""
    links = [as_list(pair) for pair in pairs]
    if any(len(pair) != 2 for pair in links):
        raise ValueError("each pair must be two words")
    colours = {key: f"C{side}" for pair in links for side, key in enumerate(pair)}
    ax, points = _scatter(getattr(model, "wv", model), colours, method, ax, seed)
    arrow = {"arrowstyle": "->", "color": "0.6", "shrinkA": 4, "shrinkB": 4}
    for first, second in links:
        ax.annotate("", points[second], points[first], arrowprops=arrow, zorder=0)
    return ax


def loss(models: Any, ax: Any = None) -> Any:
    """The `loss_history` of a model, or of each in a dict by name."""
    from matplotlib.ticker import MaxNLocator

    named = models if isinstance(models, Mapping) else {type(models).__name__: models}
    for name, model in named.items():
        if not getattr(model, "loss_history", None):
            raise ValueError(f"{name} has no losses: only a whole model that fastsem trained has")
    ax, names = _axes(ax, (7, 4.5)), [printable(name, 40) for name in named]
    histories = [model.loss_history for model in named.values()]
    lines = [ax.plot(np.arange(len(losses)) + 1, losses, marker="o")[0] for losses in histories]
    ax.set(xlabel="epoch", ylabel="mean loss")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for text, name in zip(ax.legend(lines, ["-"] * len(lines)).get_texts(), names, strict=True):
        text.set(text=name, **text_style(names))
    return ax


def _axes(ax: Any, size: tuple[float, float]) -> Any:
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def _scatter(
    vectors: Any, colours: dict[Key, str], method: Method, ax: Any, seed: int, heads: int = 0
) -> tuple[Any, dict[Key, Any]]:
    keys = list(colours)
    points = flatten(vectors[keys], method, seed)
    side = min(max(0.9 * len(keys) ** 0.5, 6), 20)
    ax = _axes(ax, (1.3 * side, side))
    sizes = [45 if number < heads else 12 for number in range(len(keys))]
    ax.scatter(*points.T, s=sizes, c=list(colours.values()))
    ax.set(xticks=[], yticks=[], title=_TITLES[method])
    ax.margins(0.1)
    label_points(ax, points, keys, list(colours.values()), heads)
    return ax, dict(zip(keys, points, strict=True))
