"""One function that opens any file of vectors or any saved model."""

from typing import Any

import numpy as np

from fastsem.formats import facebook, vector_formats
from fastsem.formats.container import MapMode
from fastsem.formats.files import Source, name_of, reading
from fastsem.formats.kinds import Kind, kind_of, read_head
from fastsem.formats.vector_csv import longer_head
from fastsem.models.classifier import TextClassifier
from fastsem.models.fasttext import QuantizedFastTextKeyedVectors, from_facebook
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.storage.names import Trusted
from fastsem.storage.saveload import load_object


def load(
    source: Source,
    mmap: MapMode | None = None,
    trusted: Trusted = (),
    *,
    verify_mapped: bool = False,
) -> Any:
    """Open a model that fastsem, gensim or fastText saved, or a file of vectors.

    Vectors may be in the format of word2vec, GloVe or fastText, or in any format of
    `KeyedVectors.export`. The kind of file is told from its contents, and no code from it is run.

    Args:
        source: A path, URL or open binary file. It may be compressed.
        mmap: Map a model's arrays instead of reading them: "r", "c" (copy on write) or "r+".
        trusted: Functions and classes of your own that the file may name, as in `SaveLoad.load`.
        verify_mapped: Whether to check mapped arrays for damage, which reads the file once.

    Returns:
        The model, or a `KeyedVectors` for a file of vectors. A supervised model of fastText's is a
        `TextClassifier`.

    Raises:
        ValueError: The file is damaged, of an unknown kind, or names something that is not trusted;
            or `mmap` is given for a file of vectors.
        EOFError: The file ends too soon.
        OSError: The file cannot be read or mapped.

    Example:
        >>> from fastsem.corpora import Dictionary
        >>> Dictionary([["a", "b"]]).save("terms.model")
        >>> load("terms.model")
        Dictionary<2 unique tokens: ['a', 'b']>
    """
    with reading(source) as file:
        head = read_head(file)
        kind = kind_of(head)
        if kind is Kind.FACEBOOK:
            return of_facebook(facebook.read(file, head, source, mmap))
        if kind not in (Kind.TEXT, Kind.BINARY, *vector_formats.READERS):
            return load_object(file, head, source, mmap, trusted, verify_mapped)
        if mmap:
            raise ValueError(f"cannot map {name_of(source)}: load it, and map what save() writes")
        head = longer_head(file, head) if kind is Kind.TEXT else head
        if found := vector_formats.read(file, head, source, kind):
            return KeyedVectors._from_file(*found, source)
        return KeyedVectors._read(file, head, source, np.float32, kind is Kind.BINARY)


def of_facebook(saved: facebook.Model) -> Any:
    if saved.header.model == facebook.SUPERVISED:
        return TextClassifier._from_facebook(saved)
    if isinstance(saved.inputs, facebook.Codes):
        return QuantizedFastTextKeyedVectors._from_facebook(saved)
    return from_facebook(saved)
