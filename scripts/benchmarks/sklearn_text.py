"""scikit-learn's equivalent of StringToWordVector with NaiveBayesMultinomial, on ten folds."""

import sys

import arff
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8", errors="replace") as file:
        documents, y = zip(*arff.load(file)["data"], strict=True)
    pipeline = make_pipeline(CountVectorizer(binary=True, max_features=2000), MultinomialNB())
    cross_val_predict(pipeline, documents, y, cv=10)
