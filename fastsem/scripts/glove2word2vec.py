"""Gives GloVe's text vectors the header of word2vec's. fastsem itself loads them without one."""

import click

from fastsem.formats.files import FilePath
from fastsem.models.keyedvectors import KeyedVectors


def glove2word2vec(glove_input_file: FilePath, word2vec_output_file: FilePath) -> tuple[int, int]:
    """Returns the numbers of vectors and of dimensions."""
    vectors = KeyedVectors.load_word2vec_format(glove_input_file, no_header=True)
    vectors.save_word2vec_format(word2vec_output_file)
    return len(vectors), vectors.vector_size


@click.command(help=__doc__)
@click.option("-i", "--input", "source", required=True, type=click.Path(exists=True))
@click.option("-o", "--output", required=True, type=click.Path())
def main(source: str, output: str) -> None:
    glove2word2vec(source, output)


if __name__ == "__main__":
    main()
