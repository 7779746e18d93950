"""`save` and `load`, for every model."""

import contextlib
import datetime
import logging
import os
import pickle
import zipfile
from collections.abc import Callable, Collection
from functools import partial
from typing import IO, Any, ClassVar

from fastsem.formats import container
from fastsem.formats.container import MapMode
from fastsem.formats.files import Source, name_of, plain_path, reading, writing
from fastsem.formats.kinds import Kind, kind_of, read_head
from fastsem.storage.gensim_files import Converter
from fastsem.storage.inert_pickle import read_pickle
from fastsem.storage.names import Resolver, Trusted, UntrustedError
from fastsem.storage.packing import Packer
from fastsem.storage.unpacking import Unpacker

_DAMAGE = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    pickle.UnpicklingError,
    zipfile.BadZipFile,
)


class _ClassOnly:
    """A class method that an instance refuses, since `model.load(path)` would not change it."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type) -> Callable[..., Any]:
        if instance is not None:
            raise AttributeError(f"call it on the class: model = {owner.__name__}.load(path)")
        bound: Callable[..., Any] = partial(self._method, owner)
        bound.__doc__ = self._method.__doc__
        return bound


class SaveLoad:
    """Gives a class `save` and `load`. What they keep is what `__getstate__` returns."""

    #: The classes of gensim whose saved files load as this one.
    _gensim_names: ClassVar[tuple[str, ...]] = ()
    #: What those files hold in vain: guards against calls on an instance, and spent callbacks.
    _gensim_unused: ClassVar[tuple[str, ...]] = ("load", "load_fasttext_format", "callbacks")
    #: Attributes that gensim saves in files of their own.
    _gensim_companions: ClassVar[tuple[str, ...]] = ()
    #: Caches and other passing attributes, which neither `save` nor pickle keeps.
    _unsaved: ClassVar[tuple[str, ...]] = ()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._unsaved}

    def add_lifecycle_event(
        self, event_name: str, log_level: int | None = logging.INFO, **event: Any
    ) -> None:
        """Log a note, and keep it in `lifecycle_events` unless that is None.

        Args:
            event_name: What happened, such as "trained".
            log_level: The level to log it at, or None for not at all.
            **event: Further facts to keep with its name and time.
        """
        event |= {"datetime": datetime.datetime.now().isoformat(), "event": event_name}
        if log_level:
            logging.getLogger("fastsem.utils").log(log_level, "lifecycle event %s", event)
        if (events := vars(self).setdefault("lifecycle_events", [])) is not None:
            events.append(event)

    def save(
        self,
        fname_or_handle: Source,
        separately: Collection[str] | None = None,
        sep_limit: int | None = None,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int | None = None,
    ) -> None:
        """Write one file. An earlier file stays whole until this one is.

        Args:
            fname_or_handle: A path or open file.
            separately: Changes nothing: every array can be mapped from the one file.
            sep_limit: Likewise.
            ignore: Attributes to leave out. They load as None.
            pickle_protocol: Changes nothing: the file is no pickle.

        Raises:
            TypeError: If an attribute is of a kind that cannot be stored.
        """
        packer = Packer()
        tree = packer.pack(self, "", [ignore] if isinstance(ignore, str) else ignore)
        with writing(fname_or_handle) as file:
            container.write(file, tree, packer.arrays)

    @_ClassOnly
    def load(
        cls: Any,
        fname: Source,
        mmap: MapMode | None = None,
        trusted: Trusted = (),
        *,
        verify_mapped: bool = False,
    ) -> Any:
        """Open what fastsem or gensim saved, running no code from the file.

        Args:
            fname: A path, URL or open file.
            mmap: Map the arrays instead of reading them: "r", "c" (copy on write) or "r+".
                They are then not checked for damage, and "r+" removes their checksum.
            trusted: Functions and classes of your own that the file may name, or their qualified
                names. Subclasses of fastsem's models need only be imported.
            verify_mapped: Check mapped arrays too, which reads the whole file once.

        Returns:
            The object, of the class that was saved.

        Raises:
            EOFError: If the file ends too soon.
            OSError: If it cannot be read, or `mmap` is given and it is no uncompressed local file.
            UntrustedError: If it names a function or class that is neither fastsem's nor `trusted`.
            ValueError: If it is damaged, or is no saved model.
        """
        with reading(fname) as file:
            loaded = load_object(file, read_head(file), fname, mmap, trusted, verify_mapped)
        cls._check_loaded(loaded)
        return loaded

    @classmethod
    def _check_loaded(cls, loaded: object) -> None:
        """Refuse an object that callers of this class's `load` could not use."""

    def _loaded_from(self, path: str) -> None:
        """Find any other files that belong with this one."""

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        return state


def saved_attributes(source: Source) -> dict[str, Any]:
    """A saved model's attributes as its header has them, where only JSON's scalars are themselves.

    Any other file has none.
    """
    with reading(source) as file, contextlib.suppress(ValueError, EOFError, *_DAMAGE):
        if kind_of(head := read_head(file)) is Kind.FASTSEM:
            return dict(container.read_header(file, head).tree["state"]["fields"])
    return {}


def load_object(
    file: IO[bytes],
    head: bytes,
    source: Source,
    mmap: MapMode | None,
    trusted: Trusted,
    verify_mapped: bool = False,
) -> SaveLoad:
    name, path, kind = name_of(source), plain_path(source), kind_of(head)
    if kind in (Kind.TEXT, Kind.BINARY):
        raise ValueError(
            f"{name} is not a saved model, or is truncated. If it holds word vectors, "
            "open it with fastsem.load or KeyedVectors.load_word2vec_format"
        )
    if kind not in (Kind.FASTSEM, Kind.PICKLE):
        raise ValueError(f"{name} is {kind.value}")
    if mmap not in (None, "r", "r+", "c"):
        raise ValueError(f"mmap must be None, 'r', 'r+' or 'c', not {mmap!r}")
    if mmap and not path:
        raise OSError(f"cannot map {name}: only an uncompressed local file can be, by its path")
    resolver = Resolver(SaveLoad, trusted)
    try:
        if kind is Kind.FASTSEM:
            tree, arrays = container.read(file, head, path, mmap, verify_mapped)
            loaded = Unpacker(arrays, resolver).unpack(tree)
        else:
            beside = name if isinstance(source, (str, os.PathLike)) else None
            loaded = Converter(resolver, beside, mmap).convert(read_pickle(head + file.read()))
        if path and isinstance(loaded, SaveLoad):
            loaded._loaded_from(path)
    except (UntrustedError, EOFError) as error:
        raise type(error)(f"cannot load {name}: {error}") from None
    except ValueError as error:
        raise ValueError(f"cannot load {name}: {error}") from error
    except _DAMAGE as error:
        raise ValueError(f"cannot load {name}: it is damaged or truncated ({error!r})") from error
    if not isinstance(loaded, SaveLoad):
        raise ValueError(f"cannot load {name}: it holds a {type(loaded).__name__}, not a model")
    return loaded
