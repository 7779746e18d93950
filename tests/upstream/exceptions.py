"""gensim's tests that do not apply to fastsem, or that it fails on purpose, with the reasons.

Keys are patterns for `file::class::test`.
"""

_OLD = "loads a model from before gensim 4.0"
_PRIVATE = "calls a private function"
_BEYOND = "tests what fastsem does not have"

LEFT_OUT = {
    "test_word2vec::.*::test_(persistence_backwards_compatible|load_old_model.*)": _OLD,
    "test_word2vec::.*::test_cython_line_sentence_works_with_filename": _PRIVATE,
    "test_word2vec::.*::test_parallel": (
        "passes by chance: one neighbour's rank must be below 6, and over seeds it is 0 to 6 in "
        "gensim, and 0 to 32 here"
    ),
    "test_word2vec::.*::test_method_in_bulk": "runs only on request, upstream too",
    "test_word2vec::TestWord2VecScripts::.*": "runs gensim's own script in a subprocess",
    "test_fasttext::TestWord2VecModel::.*": "repeats test_word2vec",
    "test_fasttext::(UnicodeVocabTest|TestFromfile|UnpackTest)::.*": _PRIVATE,
    "test_fasttext::.*::test_compatibility_true": _OLD,
    "test_doc2vec::.*::test_(get_offsets_and_start_doctags|cython_linesentence).*": _PRIVATE,
    "test_keyedvectors::Gensim320Test::.*": _OLD,
    "test_keyedvectors::LoadWord2VecFormatTest::.*": _PRIVATE,
    "test_tfidfmodel::.*::test_(backwards_compatibility|persistence.*)": _OLD,
    "test_phrases::TestPhraseAnalysis::.*": _PRIVATE,
    "test_phrases::.*::test_save_load_(string_scoring|no_scoring|no_common_terms)": _OLD,
    "test_phrases::.*::test_compatibility": _OLD,
    "test_similarities::_TestSimilarityABC::.*": "an abstract base class",
    "test_similarities::.*(Annoy|Nmslib|Levenshtein|FastSS).*::.*": _BEYOND,
    "test_similarities::.*::test_nlargest": _PRIVATE,
    "test_matutils::TestLdaModelInner::.*": _BEYOND,
    "test_similarity_metrics::Test(Hellinger|KL)::.*": "trains LDA while setting up",
    "test_corpora::(?!TestMmCorpus|TestWikiCorpus).*": _BEYOND,
}

DIFFERENT = {
    "test_similarities::.*::test_(num_best|sharding)": "broken upstream: calls a renamed method",
    "test_(word2vec|doc2vec)::.*::test_build_vocab_warning": (
        "strings in place of token lists are an error, not a vocabulary of letters"
    ),
    "test_fasttext::.*::test_load_model_supervised": "a supervised model's word vectors load",
    "test_fasttext::.*::test_estimate_memory": "only the buckets in use take memory",
    "test_fasttext::SaveFacebookFormatModelTest::.*": (
        "a .bin with hierarchical softmax has no weights for negative sampling, so negative is 0"
    ),
    "test_doc2vec::.*::test_mixed_tag_types": "integer tags are in key_to_index too",
    "test_phrases::.*::test_save_load_custom_scorer": "a file's own functions need trusted=",
    "test_corpora::TestMmCorpusOverflow::test_load": "a truncated file is an error",
}
