"""One function that opens any file of vectors or any saved model."""

from typing import Any

import numpy as np

from fastsem.formats import facebook, vector_formats
from fastsem.formats.container import MapMode
from fastsem.formats.files import Source, name_of, reading
from fastsem.formats.kinds import Kind, kind_of, read_head
from fastsem.formats.vector_csv import longer_head
from fastsem.models.fasttext import from_facebook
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

    Those may be word2vec's, GloVe's or fastText's, or in any format of `KeyedVectors.export`. The
    kind of file is told from its contents. The other arguments are as in `SaveLoad.load`.
    """
    with reading(source) as file:
        head = read_head(file)
        kind = kind_of(head)
        if kind is Kind.FACEBOOK:
            return from_facebook(facebook.read(file, head, source, "utf-8", mmap))
        if kind not in (Kind.TEXT, Kind.BINARY, *vector_formats.READERS):
            return load_object(file, head, source, mmap, trusted, verify_mapped)
        if mmap:
            raise ValueError(f"cannot map {name_of(source)}: load it, and map what save() writes")
        head = longer_head(file, head) if kind is Kind.TEXT else head
        if found := vector_formats.read(file, head, source, kind):
            return KeyedVectors._from_file(*found, source)
        return KeyedVectors._read(file, head, source, np.float32, kind is Kind.BINARY)
