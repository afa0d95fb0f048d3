"""Try many combiners on one set of base learners, which are fitted only once. Run from the root."""

from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import train_test_split

from pyweka_meta import J48, IBk, NaiveBayes, Stacking, load

frame = load("data/soybean.arff").to_pandas()
X, new_X, y, new_y = train_test_split(frame.iloc[:, :-1], frame.iloc[:, -1], random_state=0)

learners = [J48(), IBk(k=3), NaiveBayes(), ExtraTreesClassifier(30)]
stack = Stacking(classifiers=learners, folds=5).fit(X, y)
for combiner in ("Average", "Majority", "SelectBest", "MLJ48", "Logit"):
    print(f"{combiner:12}{stack.with_combiner(combiner).score(new_X, new_y):.1%}")
