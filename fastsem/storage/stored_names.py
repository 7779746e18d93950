"""The names under which saved files know fastsem's classes and functions.

A name here never changes. To move or rename what it stands for, add the new place to `MOVED`.
Plain pickles hold import paths instead, so leave the old path importable if it was ever released.
"""

_NAMES = {
    "_helpers": "FakeDict identity",
    "corpora.dictionary": "Dictionary",
    "corpora.documents": "DocumentLines TaggedLineDocument",
    "corpora.encoded": "EncodedCorpus",
    "corpora.files": "TextFiles",
    "corpora.mmcorpus": "MmCorpus",
    "corpora.raw": "RawText",
    "corpora.readers": "LineSentence PathLineSentences Text8Corpus",
    "corpora.terms": "CountedCorpus",
    "corpora.textcorpus": "TextCorpus",
    "corpora.transformed": "BatchedCorpus TransformedCorpus",
    "corpora.views": "ClippedCorpus Dense2Corpus RepeatCorpus SlicedCorpus Sparse2Corpus",
    "corpora.vocab_transform": "VocabTransform",
    "corpora.wikicorpus": "WikiCorpus filter_example filter_wiki tokenize",
    "evaluation.senses": "WordSenses",
    "formats.corpus.reader": "Reader",
    "matutils._measures": "unitvec",
    "models.bm25model": "AtireBM25Model LuceneBM25Model OkapiBM25Model",
    "models.callbacks": "CallbackAny2Vec Checkpoint",
    "models.classifier": "TextClassifier",
    "models.cooccurrence": "Cooccurrence",
    "models.doc2vec": "Doc2Vec",
    "models.fasttext": "FastText FastTextKeyedVectors QuantizedFastTextKeyedVectors",
    "models.glove": "GloVe",
    "models.keyedvectors": "KeyedVectors",
    "models.logentropy_model": "LogEntropyModel",
    "models.lsimodel": "LsiModel Projection",
    "models.normmodel": "NormModel",
    "models.phrases": "FrozenPhrases PhrasedCorpus Phrases npmi_scorer original_scorer",
    "models.ppmi_svd": "PpmiSvd",
    "models.tfidfmodel": "TfidfModel df2idf share_of_document smartirs_wglobal smartirs_wlocal "
    "smooth_idf",
    "models.word2vec": "Word2Vec",
    "parsing.porter": "PorterStemmer",
    "parsing.preprocessing": "lower_to_unicode preprocess_string remove_short_tokens "
    "remove_stopword_tokens remove_stopwords split_alphanum split_on_space stem_text "
    "strip_multiple_whitespaces strip_non_alphanum strip_numeric strip_punctuation strip_short "
    "strip_tags",
    "similarities.dense": "MatrixSimilarity",
    "similarities.sentences": "SentenceEncoder",
    "similarities.sharded": "Shard Similarity",
    "similarities.soft_cosine": "SoftCosineSimilarity",
    "similarities.sparse": "SparseMatrixSimilarity",
    "similarities.termsim": "SparseTermSimilarityMatrix UniformTermSimilarityIndex "
    "WordEmbeddingSimilarityIndex",
    "similarities.text_index": "TextIndex",
    "similarities.wmd": "WmdSimilarity",
    "sklearn.classifier": "FastTextClassifier",
    "sklearn.embedding": "EmbeddingVectorizer",
    "sklearn.lsa": "LsaTransformer",
    "sklearn.tfidf": "TfidfVectorizer",
    "storage.saveload": "SaveLoad",
    "text.simple": "deaccent simple_preprocess simple_tokenize tokenize",
    "text.tokenizer": "Tokenizer",
    "vectors.features": "Features",
    "vectors.quantized": "QuantizedMatrix",
}

#: By stored name, the module and name under which it is defined today, where that is another.
MOVED = {
    "fastsem.models.callbacks.CallbackAny2Vec": "fastsem.training.callbacks.CallbackAny2Vec",
    "fastsem.models.callbacks.Checkpoint": "fastsem.training.callbacks.Checkpoint",
}

_STORED = [f"fastsem.{module}.{name}" for module in _NAMES for name in _NAMES[module].split()]
#: Where each stored name is defined, and the reverse.
PLACES = {name: MOVED.get(name, name) for name in _STORED}
STORED_AS = {place: name for name, place in PLACES.items()}
