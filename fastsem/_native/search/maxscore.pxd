"""The exact best documents, without scoring those that cannot win. This is a form of MaxScore.

Scores are first estimated in 16 bits from `Impacts`, a window of documents at a time. Once the
commonest terms together are worth less than the k-th best estimate, they cannot make a document win
by themselves. They are then only looked up, for the documents that the other terms bring close.

An estimate is off by a known amount at most. The few documents within that of the k-th best are
scored exactly at the end, so rounding and ties come out as they would from `rank_all`.
"""

from libc.stdint cimport INT16_MAX, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset
from libcpp.algorithm cimport binary_search, lower_bound

from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.search.impacts cimport (
    Impacts, kth_level, posting_of, postings_before, prefetch_block,
)
from fastsem._native.search.lists cimport (
    REVISIT, RUN, WINDOW, Filter, Lists, Term, keep, value_at, whole_runs,
)
from fastsem._native.search.top cimport Top, offer


cdef enum:
    MOST_TERMS = 512  # with more, the estimates' errors add up to too much
    LOOKUP = 48       # postings that are added up in the time that one is searched for
    DENSE_LOOKUP = 16  # the same, for a term with a level for every document
    SIFTED = 16       # listed documents for each candidate, once the rest is well below the floor


cdef struct Cursor:
    const Impacts* impacts
    int64_t size
    int64_t start  # its postings in the window
    int64_t stop
    uint16_t gain  # a level adds level x gain / 256 to an estimate


cdef struct Candidate:
    int32_t document
    int32_t estimate


cdef struct Workspace:
    Cursor[MOST_TERMS] cursors  # the rarest first
    int16_t[WINDOW] sums
    Candidate[WINDOW + 1] near  # of the window
    Candidate* finalists
    Py_ssize_t room  # for finalists
    Top estimates


cdef struct Plan:
    Py_ssize_t added  # terms, from the rarest
    int rest          # the gains of the others
    int64_t listed    # sums that they add to
    bint has_dense


cdef struct Search:
    int64_t origin  # the lists' first document
    Py_ssize_t terms
    int total       # of all gains: no estimate is higher
    int slack       # how far below the k-th best estimate a winner's can be
    int floor       # the least estimate that can still win
    Py_ssize_t finalists


cdef inline bint rank_pruned(Top top, Lists lists, const Term* terms, const Impacts** impacts,
                             Py_ssize_t count, Filter allowed, Workspace* work) noexcept nogil:
    """Offer the documents that can win. If it cannot tell which, it offers none and is false."""
    cdef Search search
    cdef int64_t first = lists.first, stop
    cdef Py_ssize_t i
    if not begin(&search, top, terms, impacts, count, work):
        return False
    search.origin = first
    for i in range(0 if allowed.end else count):  # any one term's k best are a start
        search.floor = max(search.floor, part(kth_level(work.cursors[i].impacts, top.k),
                                              work.cursors[i].gain) - search.slack)
    cdef bint may_miss = search.floor < 1 and not allowed.end  # those whose estimate rounds to 0
    search.floor = max(search.floor, <int>may_miss)
    while first < lists.stop and search.floor <= search.total:
        stop = min(first + WINDOW, lists.stop)
        if not admit(&search, work, search_window(&search, work, first, stop, &allowed)):
            return False
        first = stop
    if may_miss and search.floor == 1:
        return False
    drop_losers(&search, work)
    for i in range(search.finalists):
        prefetch_values(lists, terms, impacts, count, work.finalists[i].document)
    for i in range(search.finalists):
        keep(top, score_of(lists, terms, impacts, count, work.finalists[i].document),
             work.finalists[i].document)
    return True


cdef inline bint begin(Search* search, Top top, const Term* terms, const Impacts** impacts,
                       Py_ssize_t count, Workspace* work) noexcept nogil:
    """False if the scores cannot be estimated."""
    cdef double most = 0, unit
    cdef Py_ssize_t i, at
    cdef Cursor cursor
    for i in range(count):
        if not impacts[i] or impacts[i].step < 0 or terms[i].weight < 0:
            return False
        most += 256.0 * terms[i].weight * impacts[i].step
    if not 1e-30 < most < 1e30:
        return False
    unit = most / (INT16_MAX - count)
    # Each term's part is up to one level too high, and off by up to 2 more from all the rounding.
    search[0] = Search(0, count, 0, 5 * count, 0, 0)
    search.floor = <int>min(top.scores[0] / unit, 2.0 * INT16_MAX) - 2 * count
    for i in range(count):
        cursor = Cursor(impacts[i], terms[i].stop - terms[i].start, 0, 0,
                        <uint16_t>(256.0 * terms[i].weight * impacts[i].step / unit) + 1)
        search.total += cursor.gain
        search.slack += cursor.gain >> 8
        at = i
        while at and work.cursors[at - 1].size > cursor.size:
            work.cursors[at] = work.cursors[at - 1]
            at -= 1
        work.cursors[at] = cursor
    memset(work.sums, 0, sizeof(work.sums))
    memset(work.estimates.scores, 0, top.k * sizeof(float))
    memset(work.estimates.rows, 0, top.k * sizeof(int64_t))
    return True


cdef inline Py_ssize_t search_window(const Search* search, Workspace* work, int64_t first,
                                     int64_t stop, Filter* allowed) noexcept nogil:
    """Put the documents whose estimates reach the floor in `near`, and count them."""
    cdef const int32_t* chosen = allowed.next
    if allowed.end:
        allowed.next = lower_bound(chosen, allowed.end, <int32_t>stop)
    cdef Plan plan = planned(search, work.cursors, first, stop,
                             allowed.next - chosen if allowed.end else -1)
    cdef int16_t* sums = work.sums
    cdef int least = search.floor - plan.rest
    # A filter's documents are the candidates if they are few, and else they are a last test.
    cdef bint is_picked = allowed.end and (least < 1 or REVISIT * (allowed.next - chosen) < WINDOW)
    cdef bint is_noted = not (is_picked or plan.has_dense)
    cdef Py_ssize_t near = 0, i
    for i in range(plan.added):
        if work.cursors[i].impacts.is_dense:
            add_dense(sums, work.cursors[i], first - search.origin, stop - first)
        else:
            near = add_sparse(sums, work.cursors[i], first, least if is_noted else INT16_MAX + 1,
                              work.near, near)
    if is_picked:
        for i in range(allowed.next - chosen):
            work.near[near].document = chosen[i]
            near += sums[chosen[i] - first] >= least
    elif plan.has_dense:
        near = gather(sums, first, stop - first, least, work.near)
    for i in range(near):
        work.near[i].estimate = sums[work.near[i].document - first]
    clear(sums, work.cursors, plan, first, stop)
    for i in range(plan.added, search.terms):
        least += work.cursors[i].gain
        near = look_up(work.near, near, work.cursors[i], search.origin, least)
    if allowed.end and not is_picked:
        for i in range(near):
            if not binary_search(chosen, allowed.next, work.near[i].document):
                work.near[i].estimate = -1
    return near


cdef inline Plan planned(const Search* search, Cursor* cursors, int64_t first, int64_t stop,
                         int64_t chosen) noexcept nogil:
    """Which terms to add up in full. `chosen` is how many documents a filter leaves, or -1."""
    cdef Plan plan = Plan(0, search.total, 0, False)
    cdef Cursor* cursor
    while plan.added < search.terms:
        cursor = cursors + plan.added
        if not cursor.impacts.is_dense:
            cursor.start = postings_before(cursor.impacts, search.origin, first)
            cursor.stop = postings_before(cursor.impacts, search.origin, stop)
            FS_PREFETCH_READ(cursor.impacts.skips
                             + ((stop + WINDOW - search.origin) >> cursor.impacts.shift))
        if chosen >= 0 and is_better_looked_up(cursor, chosen):
            break
        # While the rest is close to the floor, nearly all listed documents are candidates.
        if plan.rest < search.floor and is_better_looked_up(
            cursor, plan.listed if 3 * plan.rest > 2 * search.floor else plan.listed // SIFTED
        ):
            break
        plan.has_dense |= cursor.impacts.is_dense
        plan.listed += stop - first if cursor.impacts.is_dense else cursor.stop - cursor.start
        plan.rest, plan.added = plan.rest - cursor.gain, plan.added + 1
    return plan


cdef inline bint is_better_looked_up(const Cursor* cursor, int64_t candidates) noexcept nogil:
    if cursor.impacts.is_dense:
        return DENSE_LOOKUP * candidates < WINDOW
    return LOOKUP * candidates < cursor.stop - cursor.start


cdef inline uint16_t part(uint8_t level, uint16_t gain) noexcept nogil:
    """Written as the high half of a 16-bit product, which is one SIMD instruction."""
    return (<uint32_t><uint16_t>(level << 8) * gain) >> 16


cdef inline void add_dense(int16_t* sums, Cursor cursor, int64_t start,
                           int64_t size) noexcept nogil:
    cdef const uint8_t* levels = cursor.impacts.levels + start
    cdef int64_t at
    for at in range(size):
        sums[at] += part(levels[at], cursor.gain)


cdef inline Py_ssize_t add_sparse(int16_t* sums, Cursor cursor, int64_t first, int least,
                                  Candidate* near, Py_ssize_t count) noexcept nogil:
    """The documents whose sums come to reach `least` join the `count` that are `near`."""
    cdef const uint8_t* levels = cursor.impacts.levels
    cdef const int32_t* documents = cursor.impacts.documents
    cdef int64_t at, size = cursor.stop - cursor.start
    cdef int before, after, gain = cursor.gain
    cdef int32_t document
    for at in range(size // 16 + 1):  # the next window's: too few for the hardware to fetch ahead
        FS_PREFETCH_READ(documents + cursor.stop + 16 * (at + 1))
    for at in range(size // 64 + 1):
        FS_PREFETCH_READ(levels + cursor.stop + 64 * (at + 1))
    sums = <int16_t*>(<size_t>sums - first * sizeof(int16_t))  # by document, which frees a register
    for at in range(cursor.start, cursor.stop):
        document = documents[at]
        before = sums[document]
        after = before + (levels[at] * gain >> 8)
        sums[document] = after
        if after >= least:
            near[count].document = document
            count += before < least
    return count


cdef inline Py_ssize_t gather(const int16_t* sums, int64_t first, int64_t size, int least,
                              Candidate* near) noexcept nogil:
    """The documents with sums of `least` or more."""
    cdef Py_ssize_t count = 0, run, at
    cdef int16_t most
    for run in range(whole_runs(size) // RUN):
        most = 0
        for at in range(RUN):
            most = max(most, sums[run * RUN + at])
        for at in range(run * RUN, run * RUN + (RUN if most >= least else 0)):
            near[count].document = first + at
            count += sums[at] >= least
    return count


cdef inline void clear(int16_t* sums, const Cursor* cursors, Plan plan, int64_t first,
                       int64_t stop) noexcept nogil:
    cdef int64_t i, at
    if 4 * REVISIT * plan.listed >= stop - first:
        memset(sums, 0, (stop - first) * sizeof(int16_t))
        return
    for i in range(plan.added):
        for at in range(cursors[i].start, cursors[i].stop):
            sums[cursors[i].impacts.documents[at] - first] = 0


cdef inline Py_ssize_t look_up(Candidate* near, Py_ssize_t count, Cursor cursor, int64_t origin,
                               int least) noexcept nogil:
    """Add a term to the candidates, and keep those that then have `least`."""
    cdef const uint8_t* levels = cursor.impacts.levels
    cdef Py_ssize_t kept = 0, i
    cdef int64_t at
    if cursor.impacts.is_dense:
        for i in range(count):  # apart from the sifting, so that the cache misses overlap
            near[i].estimate += part(levels[near[i].document - origin], cursor.gain)
    else:
        for i in range(count):
            FS_PREFETCH_READ(levels + prefetch_block(cursor.impacts, origin, near[i].document))
        for i in range(count):
            at = posting_of(cursor.impacts, origin, cursor.size, near[i].document)
            near[i].estimate += part(levels[at], cursor.gain) if at >= 0 else 0
    for i in range(count):
        near[kept] = near[i]
        kept += near[i].estimate >= least
    return kept


cdef inline bint admit(Search* search, Workspace* work, Py_ssize_t near) noexcept nogil:
    """Make finalists of the window's best. False if too many are too close to tell apart."""
    cdef Candidate candidate
    cdef Py_ssize_t i
    for i in range(near):
        candidate = work.near[i]
        if candidate.estimate < search.floor:
            continue
        if search.finalists == work.room:
            drop_losers(search, work)
            if 2 * search.finalists > work.room:
                return False
        work.finalists[search.finalists] = candidate
        search.finalists += 1
        offer(work.estimates, candidate.estimate, 0)
        search.floor = max(search.floor, <int>work.estimates.scores[0] - search.slack)
    return True


cdef inline void drop_losers(Search* search, Workspace* work) noexcept nogil:
    cdef Py_ssize_t kept = 0, i
    for i in range(search.finalists):
        work.finalists[kept] = work.finalists[i]
        kept += work.finalists[kept].estimate >= search.floor
    search.finalists = kept


cdef inline void prefetch_values(Lists lists, const Term* terms, const Impacts** impacts,
                                 Py_ssize_t count, int64_t document) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t at
    if lists.factors:
        FS_PREFETCH_READ(lists.factors + document)
    for i in range(count):
        at = terms[i].start + prefetch_block(impacts[i], lists.first, document)
        FS_PREFETCH_READ(<const char*>lists.stored + at * lists.width)


cdef inline float score_of(Lists lists, const Term* terms, const Impacts** impacts,
                           Py_ssize_t count, int64_t document) noexcept nogil:
    cdef float score = 0
    cdef Py_ssize_t i
    cdef int64_t at
    for i in range(count):
        at = posting_of(impacts[i], lists.first, terms[i].stop - terms[i].start, document)
        if at >= 0:
            score += terms[i].weight * value_at(lists, terms[i].start + at)
    return score
