"""Bags of words, and lists of labels, that the garbage collector does not walk.

Left tracked, a list of them takes two to four times as long to make, since each collection visits
every pair. They hold only numbers or strings, so they are in no cycle. The price is that a cycle
which a user makes through one, by appending to it, is never freed. Lists of tokens gain too little
to pay that.
"""


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(object thing)


cdef inline object untracked(thing):
    PyObject_GC_UnTrack(thing)
    return thing
