"""Options under which the contract tests run the rule, network and boosted logistic learners."""

QUICK_OPTIONS = {"LMT": "-I 3"}
VARIANTS = [
    "JRip -P -E",
    'DecisionTable -I -R -X 3 -E auc -S "GreedyStepwise -B"',
    "BayesNet -Q TAN -- -S MDL",
    "BayesNet -Q K2 -- -P 3 -N -mbc -R -S BDeu",
    "KStar -E -M m",
    "KStar -B 0 -M d",
    "SimpleLogistic -A -W 0.2",
    "LMT -C -P -B -R",
]
NUMERIC_VARIANTS = ["DecisionTable -I -R -X 3 -E mae", "KStar -B 0 -M m"]
