"""The plots. A `model` is a KeyedVectors, or has one as `wv`; `ax` is by default a new figure's."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastsem._native.text.encoder import as_list
from fastsem.plot.labels import label_points, text_style
from fastsem.plot.layout import Method, project_2d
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
    """Draw words as labelled points in two dimensions.

    Args:
        model: A `KeyedVectors`, or a model with one as `wv`.
        keys: The words, or a number of the most frequent ones.
        method: The projection: "pca", "svd" (without centring) or "tsne".
        ax: The matplotlib axes to draw on. By default they are a new figure's.
        seed: The seed for t-SNE.

    Returns:
        The axes.

    Raises:
        KeyError: A word is out of vocabulary.
        ValueError: There are no words, or the method is unknown.
    """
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
    """Draw words among their nearest neighbours, with a colour for each word.

    Args:
        keys: The words.
        topn: The number of neighbours of each.
        model, method, ax, seed: These are as in `words`, and so are the errors.

    Returns:
        The axes.
    """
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
    """Draw an arrow for each pair of words. Those of one relation run in parallel.

    Args:
        pairs: Pairs such as ("france", "paris").
        model, method, ax, seed: These are as in `words`.

    Returns:
        The axes.

    Raises:
        KeyError: A word is out of vocabulary.
        ValueError: There are no pairs, or one is not two words.
    """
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
    """Draw the training loss of each epoch.

    Args:
        models: A model with a `loss_history`, or a dict of them by name.
        ax: The matplotlib axes to draw on. By default they are a new figure's.

    Returns:
        The axes.

    Raises:
        ValueError: A model has no losses.
    """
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
    points = project_2d(vectors[keys], method, seed)
    side = min(max(0.9 * len(keys) ** 0.5, 6), 20)
    ax = _axes(ax, (1.3 * side, side))
    sizes = [45 if number < heads else 12 for number in range(len(keys))]
    ax.scatter(*points.T, s=sizes, c=list(colours.values()))
    ax.set(xticks=[], yticks=[], title=_TITLES[method])
    ax.margins(0.1)
    label_points(ax, points, keys, list(colours.values()), heads)
    return ax, dict(zip(keys, points, strict=True))
