"""Specs with attribute selection, and with the filters whose transforms are stored classes."""

_SELECTED = "AttributeSelectedClassifier"
VARIANTS = [f'{_SELECTED} -E ReliefFAttributeEval -S "Ranker -N 3" -W NaiveBayes']
NUMERIC_OPTIONS = {_SELECTED: "-W IBk"}
