"""Two defaults that models hold. Plain pickles name this module, so it must stay importable."""

from collections.abc import Iterator, Mapping
from typing import Any

from fastsem.storage.names import storable
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing


@storable("gensim.utils.identity")
def identity(p: Any) -> Any:
    """Return `p` unchanged."""
    return p


class FakeDict(SaveLoad, Mapping[int, str]):
    """A stand-in for a dictionary, which names each of `num_terms` terms by its id.

    Example:
        >>> dict(FakeDict(2))
        {0: '0', 1: '1'}
    """

    _gensim_names = ("gensim.utils.FakeDict",)
    __repr__ = repr_showing("num_terms")

    def __init__(self, num_terms: int) -> None:
        self.num_terms = num_terms

    def __getitem__(self, val: int) -> str:
        """Return the id `val` as a string, or raise KeyError if it is out of range."""
        if not 0 <= val < self.num_terms:
            raise KeyError(val)
        return str(val)

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.num_terms))

    def __len__(self) -> int:
        return self.num_terms
