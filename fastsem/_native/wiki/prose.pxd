"""Passes that leave an article's prose, where gensim's would lose some or leave markup in it."""

from libc.string cimport memchr, memcmp, memmove, strlen
from libcpp.string cimport string
from libcpp.vector cimport vector

from fastsem._native.wiki.edit cimport (
    Edit, among, commit, cut, find, find_again, find_byte, find_either, has, put, word_end,
)
from fastsem._native.wiki.rules cimport is_attribute

cdef enum:
    DEEPEST = 64  # templates within templates, or links within captions


cdef inline void drop_whole(Edit* edit, const char* opening, const char* closing) noexcept nogil:
    """An element and its contents. One that is never closed is left to `drop_tags`."""
    cdef Py_ssize_t at = find(edit, opening, 0), inside, tag_end = -1, end = -1
    while at < edit.size:
        inside = at + strlen(opening)
        tag_end = find_again(edit, b">", inside, tag_end)
        if among(edit.text[inside], b"> \n") and edit.text[tag_end - 1] != b"/":
            end = find_again(edit, closing, tag_end, end)
            if end < edit.size:
                inside = cut(edit, at, end + strlen(closing))
        at = find(edit, opening, inside)
    commit(edit)


cdef inline void drop_tags(Edit* edit) noexcept nogil:
    """Only what looks like a tag, so that "a < b" stays. Tags of blocks separate words."""
    cdef Py_ssize_t at = find(edit, b"<", 0), name, end
    while at < edit.size:
        name = at + 1 + (edit.text[at + 1] == b"/")
        end = find_either(edit, b"<", b">", name)
        if (b"a" <= edit.text[name] | 0x20 <= b"z" and edit.text[end] == b">"
                and among(edit.text[word_end(edit, name, b"")], b"/> \n")):
            cut(edit, at, end + 1)
            put(edit, b" ", not is_inline(edit, name))
        at = find(edit, b"<", end)
    commit(edit)


cdef inline bint is_inline(const Edit* edit, Py_ssize_t name) noexcept nogil:
    """Most tags that start with s are: span, small, sub, sup."""
    return (has(edit, name, b"s") or has(edit, name, b"nowiki") or has(edit, name, b"ref")
            or among(edit.text[name], b"biu") and edit.text[name + 1] == b">")


cdef inline void unnest(Edit* edit, const char* opening, const char* closing,
                        const vector[string]* hidden) noexcept nogil:
    """Drop pairs of double brackets, innermost first. With `hidden` they are links, whose labels
    stay. A bracket without a partner takes no text with it."""
    cdef Py_ssize_t[DEEPEST] starts
    cdef Py_ssize_t at = find_either(edit, opening[0], closing[0], 0), depth = 0
    while at < edit.size:
        if has(edit, at, opening) and depth < DEEPEST:
            at = cut(edit, at, at + 2)
            starts[depth], depth = edit.written, depth + 1
        elif has(edit, at, closing):
            at = cut(edit, at, at + 2)
            if depth:
                depth -= 1
                edit.written = starts[depth] + (
                    keep_label(edit.out + starts[depth], edit.written - starts[depth], hidden[0])
                    if hidden else 0
                )
        else:
            at += 1
        at = find_either(edit, opening[0], closing[0], at)
    commit(edit)


cdef inline Py_ssize_t keep_label(char* link, Py_ssize_t size,
                                  const vector[string]& hidden) noexcept nogil:
    """Move a link's label to its start, and return the label's size."""
    cdef const char* bar = <const char*>memchr(link, b"|", size)
    cdef Py_ssize_t target = bar - link if bar else size, start = target + 1 if bar else 0, at = 0
    cdef size_t i, length
    if memchr(link, b":", target):
        while b"a" <= link[at] <= b"z":
            at += 1
        if not bar and 2 <= at <= 3 and among(link[at], b":-"):  # another language's article
            return 0
        for i in range(hidden.size()):
            length = hidden[i].size()
            at = target - length if hidden[i].data()[0] == b"." else 0
            if length <= <size_t>target and not memcmp(link + at, hidden[i].data(), length):
                return 0
    memmove(link, link + start, size - start)
    return size - start


cdef inline void drop_runs(Edit* edit, const char* pair) noexcept nogil:
    """Two or more of a character, as in ''italics'' and == headings ==."""
    cdef Py_ssize_t at = find(edit, pair, 0), end
    while at < edit.size:
        end = at
        while edit.text[end] == pair[0]:
            end += 1
        at = find(edit, pair, cut(edit, at, end))
    commit(edit)


cdef inline void drop_switches(Edit* edit) noexcept nogil:
    """Such as __NOTOC__."""
    cdef Py_ssize_t at = find(edit, b"__", 0), end
    while at < edit.size:
        end = at + 2
        while b"A" <= edit.text[end] <= b"Z":
            end += 1
        if end > at + 2 and has(edit, end, b"__"):
            end = cut(edit, at, end + 2)
        at = find(edit, b"__", end)
    commit(edit)


cdef inline void trim_lines(Edit* edit) noexcept nogil:
    """Drop the marks of lists and indents, and lines that are then empty."""
    cdef Py_ssize_t start = 0, at
    while start < edit.size:
        at = start
        while among(edit.text[at], b"*#:;|! \t\n") or has(edit, at, b"----"):
            at += 4 if edit.text[at] == b"-" else 1
        start = find_byte(edit, b"\n", cut(edit, start, at), edit.size) + 1
    commit(edit)


cdef inline void flatten_tables(Edit* edit) noexcept nogil:
    """Each cell's contents get a line. Templates, gone by now, may have opened the table."""
    cdef Py_ssize_t start = 0, end, at
    while start < edit.size:
        end, at = find(edit, b"\n", start), start
        while among(edit.text[at], b": \t"):
            at += 1
        if has(edit, at, b"{|") or has(edit, at, b"|-") or has(edit, at, b"|}"):
            cut(edit, start, end)
        elif among(edit.text[at], b"|!"):
            split_cells(edit, cut(edit, start, at + 1 + has(edit, at, b"|+")), end)
        start = end + 1
    commit(edit)


cdef inline void split_cells(Edit* edit, Py_ssize_t cell, Py_ssize_t end) noexcept nogil:
    """Cells end with || or !!. Their attributes end with a single |, unless a template gave it."""
    cdef Py_ssize_t at = cell, first
    while at <= end:
        if at == end or has(edit, at, b"||") or has(edit, at, b"!!"):
            first = cell
            while edit.text[first] == b" ":
                first += 1
            if is_attribute(edit, first):
                cut(edit, cell, at)
            if at == end:
                break
            at = cell = cut(edit, at, at + 2)
            put(edit, b"\n", 1)
        elif edit.text[at] == b"|":
            at = cell = cut(edit, cell, at + 1)
        else:
            at += 1
