"""Loops over Python's strings: finding the words in them, joining them and sorting them."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp
from libcpp.string cimport string

from fastsem._native.untracked cimport untracked

from unicodedata import category

import numpy as np


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    int PyUnicode_KIND(str text)
    void* PyUnicode_DATA(str text)
    uint32_t PyUnicode_READ(int width, const void* data, Py_ssize_t at)
    str PyUnicode_Substring(str text, Py_ssize_t start, Py_ssize_t end)


cpdef enum Kind:
    LETTER = 1  # whatever `\w` matches, but for the next two
    DIGIT = 2
    UNDERSCORE = 4
    MARK = 8    # combining marks, and the invisible joiners that belong to some scripts' spelling
    OTHER = 16

cdef enum:
    RECENT = 1 << 16
    LONGEST_SHARED = 32

cdef uint8_t[0x110000] kinds     # by code point; 0 until first met
cdef PyObject* recent[RECENT]    # by hash


cdef uint8_t classify(uint32_t point) except 0:
    character = chr(point)
    if character.isalnum():
        kinds[point] = DIGIT if character.isdecimal() else LETTER
    elif category(character)[0] == "M" or character in "\u200c\u200d":
        kinds[point] = MARK
    else:
        kinds[point] = UNDERSCORE if character == "_" else OTHER
    return kinds[point]


cdef inline uint8_t kind_of(uint32_t point) except 0:
    return kinds[point] if kinds[point] else classify(point)


cdef inline str cut(str text, Py_ssize_t start, Py_ssize_t end, uint32_t hash):
    """A word that was seen lately is the same object again, which takes no further memory."""
    cdef int width = PyUnicode_KIND(text)
    cdef const char* data = <const char*>PyUnicode_DATA(text)
    cdef PyObject** slot = &recent[hash * 0x9E3779B1U >> 16]
    cdef Py_ssize_t at, size = end - start
    cdef str word
    if slot[0] != NULL and len(<str>slot[0]) == size:
        word = <str>slot[0]
        if PyUnicode_KIND(word) == width:
            if not memcmp(PyUnicode_DATA(word), data + start * width, size * width):
                return word
        else:
            for at in range(size):
                if word[at] != text[start + at]:
                    break
            else:
                return word
    word = PyUnicode_Substring(text, start, end)
    if size <= LONGEST_SHARED:
        Py_INCREF(word)
        Py_XDECREF(slot[0])
        slot[0] = <PyObject*>word
    return word


def find_words(str text not None, int inside, Py_ssize_t shortest, Py_ssize_t longest,
               bint underscored=True, str joiners not None=""):
    """The runs of the kinds `inside`, of those lengths; no mark starts one.

    Without `underscored`, runs that start with "_" are left out. One of the `joiners` between two
    runs makes them one.
    """
    cdef int width = PyUnicode_KIND(text), opening = inside & ~MARK
    cdef const void* data = PyUnicode_DATA(text)
    cdef Py_ssize_t at = 0, start, size = len(text)
    cdef uint32_t point, hash
    cdef list words = []
    while at < size:
        hash = PyUnicode_READ(width, data, at)
        start, at = at, at + 1
        if not kind_of(hash) & opening:
            continue
        while at < size:
            point = PyUnicode_READ(width, data, at)
            if not kind_of(point) & inside and not (
                len(joiners) and <Py_UCS4>point in joiners and at + 1 < size
                and kind_of(PyUnicode_READ(width, data, at + 1)) & opening
            ):
                break
            hash, at = 33 * hash + point, at + 1
        if shortest <= at - start <= longest and (underscored or text[start] != "_"):
            words.append(cut(text, start, at, hash))
        at += 1
    return untracked(words)


def join_lines(texts, size_t most, bytes table not None):
    """About `most` bytes of UTF-8 from an iterator of strings: translated, and a line for each."""
    cdef const uint8_t* change = table
    cdef const uint8_t* data
    cdef uint8_t* out
    cdef string lines
    cdef size_t at, size
    if len(table) != 256:
        raise ValueError("the table must have 256 bytes")
    lines.reserve(most + most // 8)
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"each text must be a string, not {text!r:.80}")
        if PyUnicode_IS_ASCII(text):
            data, size = <const uint8_t*>PyUnicode_DATA(<str>text), len(text)
        else:
            encoded = text.encode("utf-8", "replace")
            data, size = <bytes>encoded, len(encoded)
        lines.append(size + 1, <char>b"\n")
        out = <uint8_t*>&lines[lines.size() - size - 1]
        for at in range(size):
            out[at] = change[data[at]]
        if lines.size() >= most:
            break
    return lines


def sorted_order(list words not None):
    """Like argsort. Most words differ in their first eight bytes, which sort as numbers."""
    if not all(type(word) is str for word in words):
        return np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
    cdef uint64_t[::1] keys = np.empty(len(words), np.uint64)
    cdef Py_ssize_t at, start = 0, i
    for at in range(len(words)):
        keys[at] = prefix(words[at])
    order = np.argsort(keys).astype(np.int64, copy=False)
    cdef int64_t[::1] places = order
    for at in range(1, len(words) + 1):
        if at == len(words) or keys[places[at]] != keys[places[start]]:
            if at - start > 1:
                PyErr_CheckSignals()
                tied = sorted([places[i] for i in range(start, at)], key=words.__getitem__)
                for i in range(start, at):
                    places[i] = tied[i - start]
            start = at
    return order


cdef uint64_t prefix(str word) except? 0:
    """UTF-8 sorts as its characters do."""
    cdef bytes data = word[:8].encode("utf-8", "surrogatepass")
    cdef uint64_t key = 0
    cdef Py_ssize_t at
    for at in range(8):
        key = key << 8 | (<uint8_t>data[at] if at < len(data) else 0)
    return key
