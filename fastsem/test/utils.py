"""The nine titles of Deerwester et al. (1990) as their index terms, and temporary files."""

import contextlib
import os
import tempfile
from collections.abc import Iterator

from fastsem.corpora.dictionary import Dictionary

_TITLES = """human interface computer
survey user computer system response time
eps user interface system
system human system eps
user response time
trees
graph trees
graph minors trees
graph minors survey"""

common_texts = [title.split() for title in _TITLES.splitlines()]
common_dictionary = Dictionary(common_texts)
common_corpus = [common_dictionary.doc2bow(text) for text in common_texts]


def get_tmpfile(suffix: str) -> str:
    """Return the path of a file named `suffix` in a new temporary folder, which is not deleted."""
    return os.path.join(tempfile.mkdtemp(), suffix)


@contextlib.contextmanager
def temporary_file(name: str = "") -> Iterator[str]:
    """Give a `with` block the path of `name` in a temporary folder that is deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield os.path.join(folder, name)
