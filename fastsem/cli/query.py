"""`fastsem similar` and `fastsem analogy`."""

import click

from fastsem.cli.output import json_option, show
from fastsem.cli.paths import key_for, open_model, vectors_of
from fastsem.evaluation import WordSenses
from fastsem.vectors.neighbours import Neighbours

_topn = click.option("-n", "--topn", type=click.IntRange(min=1), default=10, help="How many.")


@click.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@_topn
@click.option("--senses", is_flag=True, help="Group the neighbours by meaning. It takes a while.")
@click.option("--documents", is_flag=True, help="WORDS are Doc2Vec's tags, such as line numbers.")
@json_option
def similar(
    model: str, words: tuple[str, ...], topn: int, senses: bool, documents: bool, as_json: bool
) -> None:
    """Print the nearest neighbours of each word.

    MODEL is any file of vectors, or a saved model.
    """
    vectors = vectors_of(open_model(model), model, documents)
    keys = {word: key_for(word, vectors) for word in words}
    rows: list[list[object]] = []
    if senses:
        atoms = WordSenses(vectors)
        meanings = {word: atoms.senses(key, topn=topn) for word, key in keys.items()}
        for word, found in meanings.items():
            rows += [[word, weight, ", ".join(map(str, near))] for weight, near in found]
        show(
            as_json, {word: [s._asdict() for s in found] for word, found in meanings.items()}, rows
        )
        return
    neighbours = dict(zip(keys, vectors.most_similar_batch(keys.values(), topn), strict=True))
    for word, near in neighbours.items():
        rows += [[word] * (len(keys) > 1) + [key, score] for key, score in near]
    show(as_json, {word: _records(near) for word, near in neighbours.items()}, rows)


@click.command()
@click.argument("model")
@click.argument("words", nargs=3, metavar="A B C")
@_topn
@json_option
def analogy(model: str, words: tuple[str, str, str], topn: int, as_json: bool) -> None:
    """A is to B as C is to what?

    For example: fastsem analogy vectors.model man king woman
    """
    vectors = vectors_of(open_model(model), model)
    a, b, c = (key_for(word, vectors) for word in words)
    found = vectors.most_similar([b, c], [a], topn)
    show(as_json, _records(found), found)


def _records(neighbours: Neighbours) -> list[dict[str, object]]:
    return [{"word": key, "score": score} for key, score in neighbours]
