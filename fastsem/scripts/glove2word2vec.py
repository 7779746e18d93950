"""Gives GloVe's text vectors the header of word2vec's. fastsem itself loads them without one."""

import click

from fastsem.formats.files import FilePath
from fastsem.models.keyedvectors import KeyedVectors


def glove2word2vec(glove_input_file: FilePath, word2vec_output_file: FilePath) -> tuple[int, int]:
    """Convert GloVe's text vectors to word2vec's text format.

    Args:
        glove_input_file: The vectors to read, which have no header.
        word2vec_output_file: The file to write.

    Returns:
        The number of vectors and the number of dimensions.

    Raises:
        ValueError: The input is malformed, or has a key that word2vec's format cannot hold.
    """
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
