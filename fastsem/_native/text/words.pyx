"""Loops over Python's strings: finding the words in them, joining them and sorting them."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp
from libcpp.string cimport string

from fastsem._native.text.encoder cimport is_missing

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
    UNSPACED = 32  # besides LETTER: of a script that is written without spaces

cdef enum:
    RECENT = 1 << 16
    LONGEST_SHARED = 32

# Thai, Lao, Myanmar, Khmer; Japanese kana, Bopomofo and the ideographs, with their iteration marks.
UNSPACED_RANGES = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x312F),
    (0x31F0, 0x31FF), (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0xFF66, 0xFF9F), (0x20000, 0x3FFFF),
)

cdef uint8_t[0x110000] kinds      # by code point; 0 until first met
cdef list recent = [""] * RECENT  # by hash


cdef uint8_t classify(uint32_t point) except 0:
    character = chr(point)
    if character.isdecimal():
        kinds[point] = DIGIT
    elif character.isalnum():
        unspaced = False
        for first, last in UNSPACED_RANGES:
            unspaced |= first <= point <= last
        kinds[point] = LETTER | UNSPACED if unspaced else LETTER
    elif category(character)[0] == "M" or character in "\u200c\u200d":
        kinds[point] = MARK
    else:
        kinds[point] = UNDERSCORE if character == "_" else OTHER
    return kinds[point]


cdef inline uint8_t kind_of(uint32_t point) except 0:
    return kinds[point] if kinds[point] else classify(point)


cdef inline str interned(str text, Py_ssize_t start, Py_ssize_t end, uint32_t hash):
    """The substring, from a cache of recent words, so that repeats take no further memory."""
    cdef int width = PyUnicode_KIND(text)
    cdef const char* data = <const char*>PyUnicode_DATA(text)
    cdef Py_ssize_t at, size = end - start, slot = hash * 0x9E3779B1U >> 16
    cdef str word = <str>recent[slot]
    if len(word) == size:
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
        recent[slot] = word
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
            words.append(interned(text, start, at, hash))
        at += 1
    return words


def is_spaced_word(str word not None, str joiners not None):
    """Whether it holds only letters, of scripts that are written with spaces, and no joiners."""
    cdef Py_UCS4 character
    for character in word:
        if kind_of(character) != LETTER or character in joiners:
            return False
    return len(word) > 0


def is_unspaced(str word not None):
    """Whether it starts in a script that is written without spaces."""
    return len(word) > 0 and kind_of(word[0]) & UNSPACED != 0


def character_pairs(str word not None, str joiners not None):
    """Each run of an unspaced script as overlapping pairs, or alone if it is one character; and
    the pieces between those runs. A character keeps its marks."""
    cdef Py_ssize_t size = len(word), start = 0, second, end
    cdef list pieces = []
    while start < size:
        if not is_unspaced_at(word, start):
            end = start + 1
            while end < size and not is_unspaced_at(word, end):
                end += 1
            if piece := word[start:end].strip(joiners):
                pieces.append(piece)
        else:
            second = end = character_end(word, start)
            if not is_unspaced_at(word, end):
                pieces.append(word[start:end])
            while is_unspaced_at(word, end):
                second, end = end, character_end(word, end)
                pieces.append(word[start:end])
                start = second
        start = end
    return pieces


cdef inline bint is_unspaced_at(str word, Py_ssize_t at) except -1:
    return at < len(word) and kind_of(word[at]) & UNSPACED != 0


cdef inline Py_ssize_t character_end(str word, Py_ssize_t at) except -1:
    at += 1
    while at < len(word) and kind_of(word[at]) & MARK:
        at += 1
    return at


cpdef str as_text(text):
    """A string as it is, and a missing value as an empty one."""
    if type(text) is str:
        return text
    if isinstance(text, str):
        return str.__str__(text)
    if is_missing(text):
        return ""
    raise TypeError(f"each text must be a string, not {text!r:.80}")


def take_texts(texts, Py_ssize_t size):
    """Strings of about `size` characters in all, from an iterator."""
    cdef list taken = []
    for text in texts:
        taken.append(text := as_text(text))
        size -= len(text) + 1
        if size <= 0:
            break
    return taken


def join_lines(list texts not None, bytes table not None):
    """Strings as UTF-8: translated, and a line for each."""
    cdef const uint8_t* change = table
    cdef const uint8_t* data
    cdef uint8_t* out
    cdef string lines
    cdef size_t at, size
    if len(table) != 256:
        raise ValueError("the table must have 256 bytes")
    for text in texts:
        text = as_text(text)
        if PyUnicode_IS_ASCII(text):
            data, size = <const uint8_t*>PyUnicode_DATA(<str>text), len(text)
        else:
            encoded = text.encode("utf-8", "replace")
            data, size = <bytes>encoded, len(encoded)
        lines.append(size + 1, <char>b"\n")
        out = <uint8_t*>&lines[lines.size() - size - 1]
        for at in range(size):
            out[at] = change[data[at]]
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
