"""gensim's documents are lists of (id, weight) tuples. These read and make them."""

from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.math cimport isfinite
from libc.stdint cimport INT32_MAX, int32_t
from libcpp.vector cimport vector

from fastsem._native.common.gil cimport is_steady_list
from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.common.untracked cimport untracked


cdef extern from "Python.h":
    bint PyTuple_CheckExact(PyObject* thing)
    bint PyLong_CheckExact(PyObject* thing)
    bint PyFloat_CheckExact(PyObject* thing)
    double PyLong_AsDouble(PyObject* number) except? -1


cdef enum:
    SHARED_IDS = 1 << 20
    SHARED_COUNTS = 3


cdef inline tuple pair(id, weight):
    return untracked((id, weight))


cdef inline list grown_to(list shared, Py_ssize_t at):
    if at >= len(shared):
        shared += [None] * (at + 1 - len(shared))
    return shared


cdef inline object counted_pair(list shared, int32_t id, Py_ssize_t count):
    """Tuples cannot change, so all bags may share the common ones: a seventh of the memory."""
    if id >= SHARED_IDS or not 1 <= count <= SHARED_COUNTS:
        return pair(id, count)
    cdef Py_ssize_t at = id * SHARED_COUNTS + count - 1
    if grown_to(shared, at)[at] is None:
        shared[at] = pair(id, count)
    return shared[at]


cdef inline void prefetch_pair(list shared, Py_ssize_t id) noexcept:
    if id * SHARED_COUNTS < PyList_GET_SIZE(shared):
        FS_PREFETCH_READ(PyList_GET_ITEM(shared, id * SHARED_COUNTS))


cdef inline list to_pairs(list shared_ids, const int32_t* ids, const double* weights,
                          Py_ssize_t size):
    cdef list pairs = [None] * size
    cdef Py_ssize_t at
    for at in range(size):
        if ids[at] < len(shared_ids):
            FS_PREFETCH_READ(PyList_GET_ITEM(shared_ids, ids[at]))
    for at in range(size):
        if ids[at] >= SHARED_IDS:
            made = pair(ids[at], weights[at])
        else:
            if grown_to(shared_ids, ids[at])[ids[at]] is None:
                shared_ids[ids[at]] = ids[at]
            made = pair(shared_ids[ids[at]], weights[at])
        pairs[at] = made
    return untracked(pairs)


cdef inline double as_double(PyObject* number) except? -1:
    if PyLong_CheckExact(number):
        return PyLong_AsDouble(number)
    return PyFloat_AS_DOUBLE(<object>number) if PyFloat_CheckExact(number) else <object>number


cdef inline int read_pairs(document, vector[int32_t]& ids, vector[double]& weights) except -1:
    cdef Py_ssize_t at = 0
    cdef PyObject* entry
    cdef double id, weight
    if not is_steady_list(document):
        document = list(document)
    for at in range(min(PyList_GET_SIZE(document), 256)):
        FS_PREFETCH_READ(PyList_GET_ITEM(document, at))
    at = 0
    while at < PyList_GET_SIZE(document):
        entry = PyList_GET_ITEM(document, at)
        try:
            if PyTuple_CheckExact(entry) and PyTuple_GET_SIZE(<object>entry) == 2:
                id = as_double(PyTuple_GET_ITEM(<object>entry, 0))
                weight = as_double(PyTuple_GET_ITEM(<object>entry, 1))
            else:
                id, weight = <object>entry
        except (TypeError, ValueError):
            raise TypeError(
                f"a document must be a list of (id, weight) pairs, but holds {document[at]!r:.60}. "
                "Turn tokens into pairs with Dictionary.doc2bow"
            ) from None
        if not (0 <= id < INT32_MAX and id == <int32_t>id and isfinite(weight)):
            raise ValueError(
                f"an id must be a whole number from 0 to {INT32_MAX - 1} and a weight finite, "
                f"but a document holds {document[at]!r}"
            )
        ids.push_back(<int32_t>id)
        weights.push_back(weight)
        at += 1
    return 0
