"""A generated table whose class shows in a text column that differs in every row."""

import numpy as np
import pandas
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline


def make_text_table(row_count, first_row=0):
    numbers = np.arange(first_row, first_row + row_count)
    is_fraud = numbers % 3 == 0
    words = np.where(is_fraud, "lost", "attached")
    return pandas.DataFrame(
        {
            "id": [f"CL{number:05}" for number in numbers],
            "x": np.random.default_rng(first_row).normal(is_fraud * 1.5).round(3),
            "note": [f"receipt {w} in case {n}" for w, n in zip(words, numbers, strict=True)],
            "fraud": np.where(is_fraud, "yes", "no"),
        }
    )


def make_text_pipeline():
    return make_pipeline(make_column_transformer((CountVectorizer(), "note")), MultinomialNB())
