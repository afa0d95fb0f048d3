"""Compare AutoStack with LightGBM's defaults and the other stacking schemes, on the same folds.

Usage:
  accuracy.py DATA... [--runs N] [--store FILE] [--regression]

Options:
  --runs N      Repetitions of ten folds [default: 2].
  --store FILE  Keep the results, so that the run can be resumed.
  --regression  The files have numeric classes.
"""

import sys

from docopt import docopt
from lightgbm import LGBMClassifier, LGBMRegressor

import pyweka_meta

if __name__ == "__main__":
    options = docopt(__doc__)
    if options["--regression"]:
        lightgbm_class, names = LGBMRegressor, ["StackingMDT"]
    else:
        lightgbm_class, names = LGBMClassifier, ["StackingMDT", "StackingMLR", "StackingLogit"]
    schemes = {
        "AutoStack": "AutoStack",
        "LightGBM": lightgbm_class(n_jobs=1, verbosity=-1),
        **{name: name for name in names},
    }
    study = pyweka_meta.compare(
        options["DATA"], schemes, runs=int(options["--runs"]), store=options["--store"]
    )
    print(study)
    print("CPU seconds for one fold of each file, summed:")
    for name, seconds in zip(study.schemes, study.seconds()[study.complete()].sum(0), strict=True):
        print(f"  {name:18}{seconds:8.1f}")
    sys.exit("\n".join(study.failures) or 0)
