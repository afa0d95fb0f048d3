import pickle
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import ComplementNB, MultinomialNB

from pyweka_meta import (
    Attribute,
    ComplementNaiveBayes,
    FilteredClassifier,
    InputError,
    Instances,
    NaiveBayesMultinomial,
    NominalToString,
    StringToNominal,
    StringToWordVector,
    load,
    load_model,
)
from pyweka_meta.cli.main import run_command
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.filters.text.analyzer import TextAnalyzer

from support.sparse import make_sparse_pair

DOCUMENTS = st.lists(st.text("ab c.", max_size=12), min_size=4, max_size=10)


def make_documents(texts, classes=None):
    labels = tuple(dict.fromkeys(texts))
    classes = np.arange(len(texts)) % 2 if classes is None else classes
    attributes = [Attribute("text", "string", labels), Attribute("class", "nominal", ("x", "y"))]
    return Instances(attributes, np.column_stack([list(map(labels.index, texts)), classes]))


def list_vectors(data):
    names = [attribute.name for attribute in data.header.features]
    return [{n: v for n, v in zip(names, row, strict=True) if v} for row in data.features.tolist()]


@given(DOCUMENTS)
def test_counts_match_splitting_each_document(texts):
    _, vectors = StringToWordVector("-C").run(make_documents(texts))
    assert list_vectors(vectors) == [Counter(text.replace(".", " ").split()) for text in texts]


@given(DOCUMENTS, st.sampled_from(["-W 2 -C -I", "-M 2 -prune-rate 50 -T -I", "-O -W 1 -N 1"]))
def test_fold_does_not_depend_on_the_other_documents(texts, options):
    texts = ["a a b", *texts]
    fold = make_documents(texts).take(slice(3))
    shared, alone = (
        StringToWordVector(options).run(d)[1] for d in (fold, make_documents(texts[:3]))
    )
    assert shared.header == alone.header
    np.testing.assert_array_equal(shared.values, alone.values)


def test_documents_are_tokenized_once_for_all_folds(monkeypatch):
    calls, count_words = [], TextAnalyzer._count_words
    monkeypatch.setattr(TextAnalyzer, "_count_words", lambda *a: calls.append(a) or count_words(*a))
    data = make_documents([f"only once {index}" for index in range(6)])
    for start in range(3):
        StringToWordVector().run(data.take(slice(start, None)))[0].apply(data.take(slice(start)))
    assert len(calls) == 1


@pytest.mark.parametrize(("options", "document_count"), [("", 2), ("-as-weka", 1)])
def test_idf_counts_the_documents_of_every_class(options, document_count):
    data = make_documents(["a a b", "b b a", "c"], [0, 1, 1])
    _, vectors = StringToWordVector(f"-W 1 -I {options}").run(data)
    assert list_vectors(vectors)[0]["a"] == pytest.approx(np.log(3 / document_count))


def test_later_batches_are_scaled_to_the_mean_length():
    data = make_documents(["a", "a b c d"])
    transform, first = StringToWordVector("-N 2").run(data)
    assert np.linalg.norm(first.features, axis=1).tolist() == [1, 2]
    assert np.linalg.norm(transform.apply(data).features, axis=1).tolist() == [1.5, 1.5]


def test_word_equal_to_an_attribute_name_is_renamed():
    _, vectors = StringToWordVector().run(make_documents(["class class_", "class"]))
    assert vectors.header.names == ("class", "class__", "class_")


def test_stop_words_are_removed_before_stemming(tmp_path):
    (tmp_path / "stop.txt").write_text("# comment\nhaving\n")
    words = StringToWordVector(
        lowercase=True,
        stemmer="SnowballStemmer",
        stop_words=f"WordsFromFile -stopwords {(tmp_path / 'stop.txt').as_posix()}",
        counts=True,
    )
    _, vectors = words.run(make_documents(["Having Runs running"]))
    assert list_vectors(vectors) == [{"run": 2}]


@pytest.mark.parametrize(
    ("stemmer", "expected"),
    [
        ("LovinsStemmer", ["belief", "diamons", "nat"]),
        ("IteratedLovinsStemmer", ["belief", "diamon", "nat"]),
    ],
)
def test_lovins_stemmers(stemmer, expected):
    words = StringToWordVector(stemmer=stemmer).fit(["Nationally believes diamond"])
    assert words.get_feature_names_out().tolist() == expected


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("WordTokenizer", ["Don", "t", "é-b"]),
        ("AlphabeticTokenizer", ["Don", "t", "b"]),
        (r"NGramTokenizer -min 2 -delimiters \W", ["Don t b", "Don t", "t b"]),
        ("CharacterNGramTokenizer -min 8 -max 9", ["Don't é-", "Don't é-b", "on't é-b"]),
    ],
)
def test_tokenizers(spec, expected):
    assert as_scheme(spec, ("tokenizer",)).split_text("Don't é-b") == expected


@pytest.mark.parametrize(
    "options", ["-W 0", '-stemmer "SnowballStemmer -S x"', "-stopwords-handler WordsFromFile"]
)
def test_invalid_options_are_rejected(options):
    with pytest.raises(InputError):
        StringToWordVector(options).run(make_documents(["a"]))


def test_frame_model_predicts_unseen_documents_and_stores_no_document(tmp_path):
    texts = [f"the {word} was number {n}" for n in range(6) for word in ("match", "soup")]
    model = FilteredClassifier(filter="StringToWordVector", classifier="NaiveBayesMultinomial")
    model.fit(pd.DataFrame({"note": texts, "size": 1.0}), ["sport", "food"] * 6)
    model.save(tmp_path / "a.model")
    queries = pd.DataFrame({"note": ["hot soup", "a match"], "size": 1.0})
    for fitted in (model, load_model(tmp_path / "a.model"), pickle.loads(pickle.dumps(model))):
        assert fitted.predict(queries).tolist() == ["food", "sport"]
    with zipfile.ZipFile(tmp_path / "a.model") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"soup" in content
    assert b"soup was" not in content


def test_string_and_nominal_conversions():
    data = make_documents(["b", "a", "c"])
    transform, nominal = StringToNominal("-R 1").run(data.take(np.array([1, 0])))
    assert nominal.attributes[0] == Attribute("text", "nominal", ("a", "b"))
    np.testing.assert_array_equal(transform.apply(data).features[:, 0], [1, 0, np.nan])
    assert NominalToString("-C 1").run(nominal)[1].attributes[0].kind == "string"


def test_text_directory_is_read_in_order_of_name(tmp_path):
    for name in ("b/1", "a/2", "a/1"):
        (tmp_path / "mail" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "mail" / name).write_text(name)
    output = tmp_path / "mail.arff"
    run_command(["TextDirectoryLoader", "-dir", str(tmp_path / "mail"), "-o", str(output)])
    data = load(output)
    assert [data.format_row(index) for index in range(3)] == ["a/1,a", "b/1,b", "a/2,a"]


def test_word_count_learners_match_scikit_learn():
    sparse, dense = make_sparse_pair()
    prior = (dense.sum_class_weights() + 1) / (len(dense) + 3)
    expected = MultinomialNB(class_prior=prior).fit(dense.features, dense.y)
    actual = NaiveBayesMultinomial().train_model(sparse).predict(sparse)
    np.testing.assert_allclose(actual, expected.predict_proba(dense.features))
    expected = ComplementNB(alpha=0.5).fit(dense.features, dense.y)
    actual = ComplementNaiveBayes("-S 0.5").train_model(sparse).word_weights
    np.testing.assert_allclose(actual, -expected.feature_log_prob_)


def test_negative_count_is_rejected():
    with pytest.raises(InputError, match="attribute x0 must hold counts"):
        NaiveBayesMultinomial().fit([[-1], [1]], ["a", "b"])
