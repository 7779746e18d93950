import copy
import pickle

import gensim
import pytest
from bags import documents
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsem
from fastsem.corpora import EncodedCorpus, LineSentence, RawText
from fastsem.models import Phrases, Word2Vec


def pair_count(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count + len_vocab / corpus_word_count - worda_count / wordb_count


options = st.fixed_dictionaries(
    {
        "min_count": st.integers(1, 2),
        "threshold": st.sampled_from([0.01, 0.3, 0.99]),
        "scoring": st.sampled_from(["default", "npmi", pair_count]),
        "delimiter": st.sampled_from(["_", "_", " ", "__", "_b", ""]),
        "connector_words": st.sampled_from([(), ("of", "the")]),
        "max_vocab_size": st.sampled_from([15, 1000]),
    }
)


@settings(max_examples=400)
@given(documents, documents, options)
def test_matches_gensim(first, second, options):
    def capped(score):
        return min(score, 1) if score and options["scoring"] == "npmi" else score

    ours, theirs = (
        Phrases(iter([[], *first * 2]), **options),
        gensim.models.Phrases(first * 2, **options),
    )
    texts = [["a"], *first, *second]
    for _ in range(2):
        assert dict(ours.vocab) == theirs.vocab
        expected = [theirs[words] for words in texts]
        assert [ours[words] for words in texts] == list(ours[texts]) == expected
        assert list(EncodedCorpus(ours[texts])) == expected
        found = theirs.find_phrases(texts)
        assert ours.find_phrases(texts) == {phrase: capped(found[phrase]) for phrase in found}
        scored = [(token, capped(score)) for token, score in theirs.analyze_sentence(texts[-1])]
        assert list(ours.analyze_sentence(texts[-1])) == scored
        ours.add_vocab(second)
        theirs.add_vocab(second)
    assert (str(ours), ours.min_reduce) == (str(theirs), theirs.min_reduce)


TOKENS = ["a", "b", "c", "a_b", "b_c", "a_b_c", "of", "a_of", "of_c", "_", "a_", "a b", ""]
compounds = st.lists(st.lists(st.sampled_from(TOKENS), max_size=8), min_size=1)


@settings(max_examples=300)
@given(compounds, compounds, options)
def test_a_frozen_model_is_the_live_one(first, second, options):
    live, texts = Phrases(first * 2, **options), (first + second) * 3
    frozen = live.freeze()
    expected = [list(live.analyze_sentence(words)) for words in texts]
    assert [list(frozen.analyze_sentence(words)) for words in texts] == expected
    assert list(EncodedCorpus(frozen[texts])) == list(live[texts])
    exported = live.export_phrases()
    assert all(exported[phrase] >= score for phrase, score in live.find_phrases(texts).items())
    assert options["scoring"] != "npmi" or max(exported.values(), default=0) <= 1


def test_tokens_that_hold_the_delimiter(tmp_path):
    texts = [[f"a{n}", "stock_id", "number", f"b{n}"] for n in range(30)]
    Phrases(texts, min_count=2, threshold=0.1).freeze().save(tmp_path / "frozen")
    frozen, other = fastsem.load(tmp_path / "frozen"), ["stock", "id_number"]
    assert (frozen[texts[0]], frozen[other]) == (["a0", "stock_id_number", "b0"], other)
    assert frozen.score_candidate("stock_id", "number", [])[0] == "stock_id_number"
    assert frozen.score_candidate(*other, []) == (None, None)
    frozen.phrasegrams["stock_id_number"] = float("inf")
    assert frozen[other] == ["stock_id_number"]


def test_plain_words_freeze_as_in_gensim(sentences):
    ours, theirs = (kind(sentences, 3, 0.9) for kind in (Phrases, gensim.models.Phrases))
    assert ours.freeze().phrasegrams == theirs.freeze().phrasegrams != {}


def test_two_levels_on_a_larger_corpus(sentences, corpus_path):
    def twice(kind, corpus):
        first = kind(corpus, threshold=1.5)
        return kind(first[corpus], 2, 1.5)[first[corpus]]

    expected = list(twice(gensim.models.Phrases, sentences))
    assert any(word.count("_") > 1 for words in expected for word in words)
    sources = sentences, LineSentence(corpus_path), RawText(corpus_file=corpus_path)
    for source in *sources, EncodedCorpus(sentences):
        assert list(twice(Phrases, source)) == expected
    first = Phrases(sentences, threshold=1.5)[sentences]
    assert list(Phrases(first, 2, 1.5).freeze()[first]) == expected
    found, plain = (
        Word2Vec(c, workers=1, epochs=1).wv for c in (twice(Phrases, sources[1]), expected)
    )
    assert found.index_to_key == plain.index_to_key
    assert (found.vectors == plain.vectors).all()


TEXTS = [["new", "york", "is"], ["in", "new", "york"], ["new", "york"]]


def test_changes_take_effect():
    model, words = Phrases(TEXTS, 1, 1), ["new", "york"]
    frozen = model.freeze()
    assert model[words] == frozen[iter(words)] == frozen[TEXTS][2] == ["new_york"]
    del frozen.phrasegrams["new_york"]
    model.threshold = 100
    assert model[words] == frozen[words] == words
    model.vocab["new_york"] = 1000
    frozen.phrasegrams["in_new"] = float("inf")
    assert (model[words], frozen[TEXTS[1]]) == (["new_york"], ["in_new", "york"])


@pytest.mark.parametrize("library", [fastsem, gensim], ids=lambda library: library.__name__)
@pytest.mark.parametrize("scoring", ["default", "npmi", pair_count])
def test_saving(library, scoring, tmp_path):
    model = library.models.Phrases(TEXTS, 1, 0.9, scoring=scoring)
    for saved in model, model.freeze():
        saved.save(str(tmp_path / "saved"))
        loaded = fastsem.load(tmp_path / "saved", trusted=[pair_count])
        for again in loaded, pickle.loads(pickle.dumps(loaded)), copy.deepcopy(loaded):
            assert again.find_phrases(TEXTS) == saved.find_phrases(TEXTS) != {}


def test_mistakes_are_named_and_change_nothing():
    model = Phrases(TEXTS, 1, 1)
    before = dict(model.vocab)
    for bad, message in (["a string"], "list of tokens"), ([["a", 1]], "made of strings"):
        with pytest.raises(TypeError, match=message):
            model.add_vocab(bad)
    for bad, message in ("new york", "list of tokens"), (["a", 1], "made of strings"):
        with pytest.raises(TypeError, match=message):
            model[bad]
    assert dict(model.vocab) == before
    assert (model[[]], model[["", "new", "york"]]) == ([], ["", "new_york"])


@pytest.mark.parametrize("hook", ["score_candidate", "analyze_sentence"])
def test_a_subclass_has_its_say(hook, sentences):
    def subclass(base):
        def score_candidate(self, word_a, word_b, in_between):
            found = base.score_candidate(self, word_a, word_b, in_between)
            return (None, None) if word_a.startswith("a") else found

        def analyze_sentence(self, sentence):
            return (
                (token.upper(), score) for token, score in base.analyze_sentence(self, sentence)
            )

        kind = type("Mine", (base,), {hook: locals()[hook]})
        return kind(sentences, 2, 0.5, connector_words=frozenset(["b0", "b1"]))

    ours, theirs, texts = subclass(Phrases), subclass(gensim.models.Phrases), sentences[:200]
    expected = [theirs[words] for words in texts]
    assert expected != list(Phrases(sentences, 2, 0.5, connector_words=["b0", "b1"])[texts])
    assert [ours[words] for words in texts] == list(ours[texts]) == expected
    assert list(EncodedCorpus(ours[texts])) == expected
    assert ours.find_phrases(texts) == theirs.find_phrases(texts)
    assert ours.export_phrases() == theirs.export_phrases()
