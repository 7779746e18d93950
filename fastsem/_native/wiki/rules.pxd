"""Passes over wiki markup that give gensim's results, each in linear time."""

from libc.string cimport strlen

from fastsem._native.wiki.edit cimport (
    Edit, after, among, commit, cut, find, find_again, find_byte, find_either, find_last, has,
    is_digit, put, replace, word_end,
)


cdef inline bint is_language(const Edit* edit, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    return (b"a" <= edit.text[start] <= b"z" and b"a" <= edit.text[start + 1] <= b"z"
            and word_end(edit, start, b"_-") == end)


cdef inline void drop_language_list(Edit* edit) noexcept nogil:
    """Lines such as [[fr:Chat]] at the very end."""
    cdef Py_ssize_t end = edit.size - (edit.size > 0 and has(edit, edit.size - 1, b"\n"))
    cdef Py_ssize_t start = end, colon, line
    while start >= 2 and has(edit, start - 2, b"]]"):
        colon = find_last(edit, b":", 0, start)
        line = find_last(edit, b"\n", 0, colon)
        if not (line >= 0 and has(edit, line, b"\n[[") and is_language(edit, line + 3, colon)
                and colon + 1 < find(edit, b"]", colon) == start - 2):
            break
        start = line
    cut(edit, start, end)
    commit(edit)


cdef inline void drop_templates(Edit* edit) noexcept nogil:
    """From {{ to where all braces are closed, or else to the end."""
    cdef Py_ssize_t start = find(edit, b"{{", 0), at, depth
    while start < edit.size:
        at, depth = start + 2, 2
        while depth and at < edit.size:
            depth += (edit.text[at] == b"{") - (edit.text[at] == b"}")
            at += 1
        start = find(edit, b"{{", cut(edit, start, at))
    commit(edit)


cdef inline void keep_captions(Edit* edit) noexcept nogil:
    """Of a link to a file, only the last part stays."""
    cdef Py_ssize_t at = find(edit, b"[[", 0), end = -1
    while at < edit.size:
        if (among(edit.text[at + 2], b"Ff") and has(edit, at + 3, b"ile:")
                or among(edit.text[at + 2], b"Ii") and has(edit, at + 3, b"mage")):
            end = find_again(edit, b"]", at, end)
            if has(edit, end, b"]]"):
                cut(edit, at, find_last(edit, b"|", at, end) + 1)
                at = cut(edit, end, end + 2) - 1
        at = find(edit, b"[[", at + 1)
    commit(edit)


cdef inline void drop_between(Edit* edit, const char* opening, const char* closing) noexcept nogil:
    cdef Py_ssize_t at = find(edit, opening, 0), end
    while at < edit.size:
        end = find(edit, closing, at + strlen(opening))
        if end == edit.size:
            break
        at = find(edit, opening, cut(edit, at, end + strlen(closing)))
    commit(edit)


cdef inline void drop_element(Edit* edit, const char* opening, const char* closing) noexcept nogil:
    """Up to its closing tag or the first />, whichever tag that belongs to."""
    cdef Py_ssize_t at = find(edit, opening, 0), inside, closed = -1, empty = -1
    while at < edit.size:
        inside = at + strlen(opening)
        if among(edit.text[inside], b"> "):
            closed = find_again(edit, closing, inside, closed)
            empty = find_again(edit, b"/>", inside, empty)
            if min(closed, empty) == edit.size:
                break
            inside = cut(edit, at, empty + 2 if empty < closed else closed + strlen(closing))
        at = find(edit, opening, inside)
    commit(edit)


cdef inline void drop_categories(Edit* edit) noexcept nogil:
    cdef Py_ssize_t at = find(edit, b"[[Category:", 0), end
    while at < edit.size:
        end = find_either(edit, b"[", b"]", at + 2)
        at = find(edit, b"[[Category:", cut(edit, at, end + 2) if has(edit, end, b"]]") else end)
    commit(edit)


cdef inline void label_urls(Edit* edit) noexcept nogil:
    """Of [https://address label], the space and the label stay."""
    cdef Py_ssize_t at = find(edit, b"[", 0), scheme, end = -1
    while at < edit.size:
        scheme = word_end(edit, at + 1, b"_")
        if scheme > at + 1 and has(edit, scheme, b"://"):
            end = end if end >= at else find_either(edit, b"]", b"\n", at)
            if edit.text[end] == b"]":
                cut(edit, at, find_byte(edit, b" ", at, end))
                at = cut(edit, end, end + 1) - 1
        at = find(edit, b"[", at + 1)
    commit(edit)


cdef inline void label_links(Edit* edit) noexcept nogil:
    """Of the innermost [target|label], the label stays."""
    cdef Py_ssize_t at = find(edit, b"[", 0), end, bar
    while at < edit.size:
        end = find_either(edit, b"[", b"]", at + 1)
        bar = find_last(edit, b"|", at, end)
        if edit.text[end] == b"]" and bar > at:
            cut(edit, at, bar + 1)
            cut(edit, end, end + 1)
        at = find(edit, b"[", end)
    commit(edit)


cdef inline void drop_table_frames(Edit* edit) noexcept nogil:
    """From {| or |- or |} to the end of its line. In |-1, the dash is a minus."""
    cdef Py_ssize_t at = find(edit, b"|", 0), start, end
    while at < edit.size:
        start = at - (at > 0 and edit.text[at - 1] == b"{")
        if (start < at or has(edit, at, b"|}")
                or has(edit, at, b"|-") and not is_digit(edit, at + 2)):
            end = find(edit, b"\n", at)
            if end == edit.size:
                break
            at = cut(edit, start, end)
            put(edit, b"\n", 1)
        at = find(edit, b"|", at + 1)
    commit(edit)


cdef inline bint opens_cell(const Edit* edit, Py_ssize_t at) noexcept nogil:
    """Whether a | or ! comes first in a line, or after an indent or a wide gap."""
    if at < 2:
        return False
    cdef char last = edit.text[at - 1], before = edit.text[at - 2]
    return (last == b"\n" or last == b"\t" and before != b"\n"
            or last == b" " and among(before, b"\n "))


cdef inline void keep_cell_contents(Edit* edit) noexcept nogil:
    """A cell's attributes end with the last | before a bracket or the end of the line."""
    cdef Py_ssize_t at = 0, end = -1, bar = -1, next_bar = -1, next_mark = -1
    while True:
        next_bar = find_again(edit, b"|", at, next_bar)
        next_mark = find_again(edit, b"!", at, next_mark)
        at = min(next_bar, next_mark)
        if at == edit.size:
            break
        if opens_cell(edit, at):
            if end < at:
                end = at
                while end < edit.size and not among(edit.text[end], b"[]\n"):
                    end += 1
                bar = find_last(edit, b"|", at, end)
            at = cut(edit, at, max(at, bar) + 1) - 1
            put(edit, b"\n", 1)
        at += 1
    commit(edit)


cdef inline bint is_attribute(const Edit* edit, Py_ssize_t at) noexcept nogil:
    if (has(edit, at, b"bgcolor") or has(edit, at, b"rowspan") or has(edit, at, b"style=")
            or has(edit, at, b"class=") or has(edit, at, b"align=")):
        return True
    at = after(edit, at) if is_digit(edit, at) else at
    return has(edit, at + (edit.text[at] == b" "), b"colspan")


cdef inline void drop_attribute_lines(Edit* edit) noexcept nogil:
    """Lines with one of a table's attributes in or near their first column."""
    cdef Py_ssize_t start = 0, at = 0, end, _
    while start < edit.size:
        end = find(edit, b"\n", at)
        for _ in range(5 if at else 3):
            if at >= end:
                break
            if is_attribute(edit, at) or has(edit, start, b"\n") and has(edit, at, b"scope="):
                cut(edit, start, end)
                put(edit, b"\n", 1)
                break
            at = after(edit, at)
        start, at = end, end + 1
    commit(edit)


cdef inline void flatten_tables(Edit* edit) noexcept nogil:
    """Each cell's contents get a line."""
    replace(edit, b"!!", b"\n|")
    replace(edit, b"|-||", b"\n|")
    drop_table_frames(edit)
    replace(edit, b"|||", b"|\n|")
    replace(edit, b"||", b"\n|")
    keep_cell_contents(edit)
    drop_attribute_lines(edit)
