"""Train a meta decision tree, and see which learner it trusts on new rows. Run from the root."""

from pyweka_meta import StackingMDT, load

data = load("data/waveform.arff")
train, test = data.take(slice(4000)), data.take(slice(4000, None))
model = StackingMDT("-B J48 -B Logistic -B NaiveBayes -base-attributes").fit(train)

explanation = model.explain(test)
print(f"Accuracy on new rows: {model.score(test):.1%}\n")
print(explanation, end="\n\n")
print("The first row:", explanation[0])
