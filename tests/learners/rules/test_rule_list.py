"""Rule lists."""

import operator
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute, Instances
from pyweka_meta.learners.rules.rule_list import Condition, Operator, RuleList, RuleListModel

from support.generated import make_mixed_data

DATA = make_mixed_data(1, grid=0)
COMPARISONS = [operator.eq, operator.ne, operator.le, operator.gt, operator.ge]
CONDITIONS = st.builds(
    Condition, st.integers(0, 4), st.sampled_from(Operator), st.sampled_from([0.0, 1.0, 2.0])
)


@given(st.lists(st.lists(CONDITIONS, max_size=3), max_size=5))
def test_first_covering_rule_decides(rules):
    def is_covered(row, rule):
        return all(not np.isnan(row[j]) and COMPARISONS[op](row[j], x) for j, op, x in rule)

    expected = [[is_covered(row, r) for r in [*rules, []]].index(True) for row in DATA.features]
    rule_list = RuleList.from_rules([*rules, []])
    first_rules = rule_list.make_matcher().find_first_rules(DATA.table.values, DATA.rows)
    assert first_rules.tolist() == expected
    fractions = np.zeros(len(rule_list.operands))
    model = RuleListModel(DATA.header, rule_list, np.eye(len(rule_list)), fractions)
    assert model.predict(DATA).argmax(1).tolist() == expected


def test_missing_value_divides_a_row_between_rules():
    data = Instances([Attribute("x"), Attribute("y", "nominal", ("a", "b"))], [[np.nan, 0]])
    rules = RuleList.from_rules([[Condition(0, Operator.LESS_EQUAL, 1)], []])
    model = RuleListModel(data.header, rules, np.eye(2), np.array([0.25]))
    assert model.predict(data).tolist() == [[0.25, 0.75]]


def test_conditions_print_labels_and_thresholds():
    rule = [Condition(0, Operator.GREATER, 0.5), Condition(3, Operator.NOT_EQUAL, 1)]
    texts = RuleList.from_rules([rule, []]).format_conditions(DATA.header)
    assert texts == [["x0 > 0.5", "n0 != q"], []]


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("attributes", [5], "attribute index"),
        ("operators", [7], "operator"),
        ("operands", [3], "label index"),
        ("offsets", [0, 2], "length"),
        ("offsets", [0, 4, 1], "ascend"),
    ],
)
def test_invalid_stored_rules_are_rejected(field, value, message):
    rules = RuleList.from_rules([[Condition(3, Operator.EQUAL, 1)]])
    with pytest.raises(ValueError, match=message):
        replace(rules, **{field: np.array(value)}).validate_against(DATA.header)
