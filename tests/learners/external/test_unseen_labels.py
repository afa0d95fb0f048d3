import numpy as np
import pytest
from xgboost import XGBClassifier

import pyweka_meta as pw

from support.text_tables import make_text_pipeline, make_text_table

pytestmark = pytest.mark.filterwarnings("ignore:no value of")


@pytest.mark.parametrize(
    "filters", [["Remove -R x"], ["ReplaceMissingValues"], ["Standardize", "Remove -R id"]]
)
def test_new_text_reaches_a_pipeline_behind_filters(filters):
    train, test = make_text_table(60), make_text_table(20, first_row=60)
    features, model = train.drop(columns="fraud"), make_text_pipeline()
    expected = (
        make_text_pipeline().fit(features, train["fraud"]).predict_proba(test[features.columns])
    )
    for spec in filters:
        model = pw.FilteredClassifier(filter=spec, classifier=model)
    model.fit(features, train["fraud"])
    np.testing.assert_allclose(model.predict_proba(test), expected)


def test_rejected_label_in_one_row_does_not_change_other_rows():
    table = make_text_table(120).assign(channel=["web", "phone"] * 60)
    table.loc[::6, "x"] = np.nan
    features = table[["x", "channel"]].astype({"channel": "category"})
    member = XGBClassifier(n_estimators=10, enable_categorical=True)
    model = pw.Vote(classifiers=[member]).fit(features, table["fraud"])
    queries = features.assign(channel=["fax", *table["channel"][1:]])
    np.testing.assert_allclose(model.predict_proba(queries)[1:], model.predict_proba(features)[1:])


def test_new_text_reaches_a_pipeline_behind_an_input_mapping():
    train, test = make_text_table(60), make_text_table(30, first_row=60)
    member = make_text_pipeline().fit(train[["note"]], train["fraud"])
    model = pw.InputMappedClassifier(classifier=member).fit(train[["note"]], train["fraud"])
    # As a class, these numbers could be either codes or measurements.
    queries = test.assign(count=np.arange(30) % 25 * 3).sample(200, replace=True, random_state=0)
    np.testing.assert_allclose(
        model.predict_proba(queries), member.predict_proba(queries[["note"]])
    )
