"""Lists and tuples that the garbage collector does not walk.

Results hold only strings and numbers, so they are in no cycle. Left tracked, a corpus of them
starts one full collection after another, and those take longer than making it.
"""


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(object thing)


cdef inline object untracked(thing):
    PyObject_GC_UnTrack(thing)
    return thing
