"""One function that opens any file of vectors or any saved model."""

from typing import Any

import numpy as np

from fastsem.formats import facebook
from fastsem.formats.container import MapMode
from fastsem.formats.files import Source, name_of, reading
from fastsem.formats.kinds import Kind, kind_of, read_head
from fastsem.models.fasttext import from_facebook
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.storage.names import Trusted
from fastsem.storage.saveload import load_object


def load(source: Source, mmap: MapMode | None = None, trusted: Trusted = ()) -> Any:
    """Open a model that fastsem, gensim or fastText saved, or word2vec, GloVe or .vec vectors.

    The kind of file is told from its contents. `mmap` and `trusted` are as in `SaveLoad.load`.
    """
    with reading(source) as file:
        head = read_head(file)
        kind = kind_of(head)
        if kind is Kind.FACEBOOK:
            return from_facebook(facebook.read(file, head, source, "utf-8"))
        if kind not in (Kind.TEXT, Kind.BINARY):
            return load_object(file, head, source, mmap, trusted)
        if mmap:
            raise ValueError(f"cannot map {name_of(source)}: load it, and map what save() writes")
        return KeyedVectors._read(file, head, source, np.float32, kind is Kind.BINARY)
