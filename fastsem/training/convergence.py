"""Every constant that bears on how training converges, with the measurement behind it.

`_native/sgd/staleness.pxd` has the rule that they serve. After a change, run benchmarks/matrix.py.
"""

#: How far missed steps may move a dot product, as if every error were 1. With 4, FastText's CBOW
#: loses 0.04 in analogies on 16 threads; with 16, the loss on 200 keys can be several times higher.
REACH = 8
#: Likewise among the inputs of one window. Without it, skip-gram diverges on an item log at a rate
#: of 0.15. English at the default rate reaches about 2.
BLOCK_REACH = 5

#: Two threads add all their steps, but n of them slow the busiest rows by up to n - 1 times. A run
#: must make up for that by its length: so many words, times the square of n - 1. With 8 threads on
#: 6 million tokens of source code, skip-gram's neighbours fall from .43 to .39.
WORDS_PER_THREAD = 200_000
#: Threads in step see none of each other's steps until they merge, and need so many times more.
#: With three of them on a million words, FastText's analogies fall from .25 to .21, and with six on
#: 26 million, CBOW's from .19 to .17.
IN_STEP = 16
#: Likewise for a cluster's workers, which merge far less often. With two at once on 4 million
#: tokens, FastText's analogies fall from .15 to .12.
WORDS_PER_WORKER = 10_000_000

#: A copied row is merged after a claim, once its thread has used it so often.
MERGE_USES = 8
#: In a run, each thread has at least so many merges of a copied row, claims, and rounds in step.
#: What it has not yet seen of the others' work is then a small part of the whole. With these, two
#: threads stay within 0.01 of one on an item log of 100,000 tokens.
MERGES, CLAIMS, ROUNDS = 125, 1000, 200
#: Bounds on their sizes in tokens, for speed and memory.
SHORTEST_CLAIM, LONGEST_ROUND = 256, 1 << 21
#: The most rows of a matrix that a thread copies. In step, the busiest of the rest sets the pace.
COPIED_ROWS, COPIED_ROWS_IN_STEP = 4096, 32_768
#: How often all threads together use the busiest row that has no copy, on average, in a round or
#: while each trains a span of composed words. That is about what REACH allows at the default rate.
UNSEEN_USES = 16
#: The fewest and most tokens in such a span. Longer ones are no faster.
COMPOSED_TOKENS = 32, 512
#: Averaged steps are safe but slow to learn. So spans shrink, down to so many tokens, while their
#: words need more than this share of their allowance, as look-alike keys do and prose does not.
#: Without that, numbered items' neighbours fall from .90 to between .58 and .90 in a short run.
MOST_CROWDING, CROWDED_TOKENS = 0.25, 8

#: A row's own rate falls with this power of its uses, from at most so many times the model's.
#: Powers from 0.3 to 0.5 score alike on English.
ROW_RATE_POWER, HIGHEST_ROW_RATE = 0.3, 10
#: The rate of position weights, as a share of the model's. At 0.03, analogies fall by 0.015.
POSITION_RATE = 0.2
#: Under position weights, output rows start about this long and not at zero, so that inputs learn
#: from the first step. That adds 0.03 to the analogies of a single epoch.
FIRST_OUTPUT_LENGTH = 0.8
#: A shuffled text is cut into so many blocks, of at least so many tokens. More score no higher.
SHUFFLED_BLOCKS, SHORTEST_BLOCK = 1 << 14, 128

#: A cluster's rounds in a run. What hurts is the share of the run that a worker has not heard of,
#: which hardly grows beyond eight workers. CBOW minds it twice as much as skip-gram.
ROUNDS_PER_WORKER, MOST_ROUNDS = 5, 40
#: The sigmoid's slope is at most so many times the loss that it leads to, on average. Too high a
#: guess slows a cluster's learning a little, while half of the true slope diverges.
SLOPE_PER_LOSS = 0.36

#: The length at which a classifier's output vectors start. Shorter ones spend the run growing: on
#: 735 labels, 0.25 lowers precision from .594 to .584, and at the default rate from .47 to .39.
LABEL_LENGTH = 1.0
#: One thread begins a classifier's run, and claims then grow with it. The first steps are long and
#: alike: without this, two threads that add them diverge under one-vs-all at a rate of 0.5.
FIRST_DOCUMENTS = 2000
#: As WORDS_PER_THREAD. In 124,000 steps on those labels, 4 threads reach .583 and 8 reach .562.
DOCUMENTS_PER_THREAD = 20_000
#: The most rows in the documents that a classifier's thread claims at once. More are no faster.
CLAIMED_ROWS = 1 << 16
#: A classifier has diverged at this loss for each yes-or-no decision. Untrained, it has 0.69.
MOST_LABEL_LOSS = 50
