"""Removing wiki markup. The work is done without the GIL, so that threads can share it."""

cimport cython
from libcpp.string cimport string
from libcpp.vector cimport vector

cimport fastsem._native.wiki.prose as prose
cimport fastsem._native.wiki.rules as rules
from fastsem._native.wiki.edit cimport Edit, replace

# Elements that hold formulas, code, lists of files or footnotes.
cdef vector[string] openings, closings
for _name in (b"nowiki math chem ce score hiero timeline graph mapframe imagemap gallery "
              b"syntaxhighlight source templatedata ref").split():
    openings.push_back(b"<" + _name)
    closings.push_back(b"</" + _name + b">")


@cython.final
cdef class Markup:
    """A text, which each method changes before returning it."""

    cdef string buffers
    cdef Edit edit

    def __init__(self, str text not None):
        cdef bytes data = text.encode("utf-8", "surrogatepass")
        self.buffers = data
        self.buffers.resize(2 * len(data) + 2)
        self.edit = Edit(&self.buffers[0], &self.buffers[len(data) + 1], len(data), 0, 0)

    cdef str text(self):
        return self.edit.text[:self.edit.size].decode("utf-8", "surrogatepass")

    def without_templates(self):
        rules.drop_templates(&self.edit)
        return self.text()

    def without_files(self):
        rules.keep_captions(&self.edit)
        return self.text()

    def as_gensim_cleans_it(self, bint drop_brackets, bint label_links):
        cdef Edit* edit = &self.edit
        cdef int _
        with nogil:
            rules.drop_language_list(edit)
            rules.drop_templates(edit)
            rules.keep_captions(edit)
            for _ in range(3):  # levels of markup within markup
                rules.drop_between(edit, b"<!--", b"-->")
                rules.drop_element(edit, b"<ref", b"</ref>")
                rules.drop_element(edit, b"<nowiki", b"</nowiki>")
                rules.drop_element(edit, b"<math", b"</math>")
                rules.drop_between(edit, b"<", b">")
                rules.drop_categories(edit)
                rules.label_urls(edit)
                if label_links:
                    rules.label_links(edit)
                rules.flatten_tables(edit)
                replace(edit, b"[]", b"")
            if drop_brackets:
                replace(edit, b"[", b"")
                replace(edit, b"]", b"")
        return self.text()

    def as_prose(self, vector[string] hidden):
        """Links go if their target starts with one of `hidden`, or ends with one like ".jpg"."""
        cdef Edit* edit = &self.edit
        cdef size_t i
        with nogil:
            rules.drop_between(edit, b"<!--", b"-->")
            for i in range(openings.size()):
                prose.drop_whole(edit, openings[i].c_str(), closings[i].c_str())
            prose.unnest(edit, b"{{", b"}}", NULL)
            prose.drop_tags(edit)
            rules.label_urls(edit)
            prose.unnest(edit, b"[[", b"]]", &hidden)
            prose.flatten_tables(edit)
            prose.drop_runs(edit, b"''")
            prose.drop_runs(edit, b"==")
            prose.drop_switches(edit)
            prose.trim_lines(edit)
        return self.text()
