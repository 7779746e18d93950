"""Reading a large file into memory."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import numpy as np

from fastsem._util.pipeline import map_ahead
from fastsem.config import thread_count
from fastsem.formats.files import Source, name_of, plain_path

_PIECE = 1 << 24  # bytes, between which Ctrl-C is heard


def whole_file(file: IO[bytes], head: bytes, source: Source) -> memoryview:
    """All its bytes, of which `head` has been read."""
    if plain_path(source) and hasattr(os, "preadv"):
        return _read_in_parallel(file.fileno(), name_of(source))
    data = bytearray(head)
    while more := file.read(_PIECE):
        data += more
    return memoryview(data)


def _read_in_parallel(descriptor: int, name: str) -> memoryview:
    """Most of the time goes on the first touch of each page, which threads can share."""
    whole = np.empty(os.fstat(descriptor).st_size, np.uint8).data

    def fill(start: int) -> None:
        end = min(start + _PIECE, len(whole))
        while start < end:
            if not (count := os.preadv(descriptor, [whole[start:end]], start)):
                raise EOFError(f"{name} was truncated while it was being read")
            start += count

    if len(whole) <= _PIECE:
        fill(0)
        return whole
    threads, starts = thread_count(None), range(0, len(whole), _PIECE)
    list(map_ahead(ThreadPoolExecutor(threads), fill, starts, 2 * threads))
    return whole
