"""Users' words on a plot: as plain text, in a font that has their letters, and off one another."""

import contextlib
import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem.text.display import printable

_MOST_ARRANGED = 1000
_SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
_REACHES = 4, 12, 22, 34  # points from a dot to its label


def text_style(labels: Iterable[str]) -> dict[str, Any]:
    from matplotlib import font_manager, rcParams

    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    missing = {ord(letter) for label in labels for letter in label} - usual.get_charmap().keys()
    return {
        "parse_math": False,
        "usetex": False,
        "family": [*rcParams["font.family"], *_families_for(frozenset(missing))],
    }


@functools.lru_cache(16)
def _families_for(points: frozenset[int]) -> list[str]:
    """The system is searched afresh: matplotlib's own list misses fonts installed after it."""
    from matplotlib import font_manager, ft2font

    missing, families = set(points), []
    paths = font_manager.findSystemFonts() if missing else []
    for path in sorted(paths, key=lambda p: ("Sans" not in p, "Regular" not in p, len(p), p)):
        with contextlib.suppress(OSError, RuntimeError):  # a font that matplotlib cannot draw
            font = ft2font.FT2Font(path)
            if font.scalable and (covered := set(filter(font.get_char_index, missing))):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= covered
        if not missing:
            break
    return families


def label_points(
    axes: Any, points: NDArray[Any], keys: Sequence[Any], colours: Sequence[Any], heads: int = 0
) -> None:
    """Each label takes the nearest free place by its dot. The first `heads` are larger."""
    names = [printable(key, 40) for key in keys]
    style = text_style(names) | {"textcoords": "offset points", "va": "center"}
    axes.figure.draw_without_rendering()  # settles the limits and the layout
    scale, frame = axes.figure.dpi / 72, axes.get_window_extent().extents
    dots = axes.transData.transform(points)
    taken = np.hstack([dots - 2.5 * scale, dots + 2.5 * scale])
    moves = np.array([(*side, reach) for reach in _REACHES for side in _SIDES], float)
    for number, (name, point, dot, colour) in enumerate(
        zip(names, points, dots, colours, strict=True)
    ):
        size = 13 if number < heads else 9
        label = axes.annotate(name, point, (4, 0), size=size, color=colour, **style)
        label.set_in_layout(False)
        if len(names) > _MOST_ARRANGED:
            continue
        half = label.get_window_extent().size / 2 + scale / 2
        shifts = moves[:, :2] * (half + (moves[:, 2] * scale / np.hypot(*moves[:, :2].T))[:, None])
        boxes = np.hstack([dot + shifts - half, dot + shifts + half])
        outside = 4 * math.prod(half) - _overlaps(boxes, frame[None])
        best = int(np.round(_overlaps(boxes, taken) + outside).argmin())
        label.set(position=shifts[best] / scale, ha="center")
        taken = np.vstack([taken, boxes[best]])
        if moves[best, 2] > _REACHES[0]:
            end = axes.transData.inverted().transform(np.clip(dot, *boxes[best].reshape(2, 2)))
            line = np.transpose([point, end])
            axes.plot(*line, color=colour, lw=0.4, scalex=False, scaley=False)


def _overlaps(boxes: NDArray[Any], others: NDArray[Any]) -> Any:
    low = np.maximum(boxes[:, None, :2], others[:, :2])
    high = np.minimum(boxes[:, None, 2:], others[:, 2:])
    return np.maximum(high - low, 0).prod(axis=2).sum(axis=1)
