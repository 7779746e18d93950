"""Helpers under gensim's names."""

#: What a `trim_rule` may answer for a word: follow `min_count`, drop it, or keep it.
RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2
