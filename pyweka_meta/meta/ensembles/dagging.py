"""Dagging."""

from pyweka_meta.core.options import Integer, NoEffectFlag, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import make_inner_folds
from pyweka_meta.meta.ensemble import format_spec_lines
from pyweka_meta.meta.ensembles.committee import CommitteeModel
from pyweka_meta.meta.wrapper import Wrapper, make_learner_option
from pyweka_meta.runtime.parallel import map_parallel


@register_scheme("weka.classifiers.meta.Dagging")
class Dagging(Wrapper):
    """Averages a learner over disjoint, stratified parts of the rows (Ting and Witten, 1997)."""

    folds = Integer("-F", 10, "Number of parts.", low=1)
    verbose = NoEffectFlag("-verbose")
    seed = Seed("-S", 1, "Seed of the parts.")
    classifier = make_learner_option("SMO")

    def build_model(self, data: Instances) -> CommitteeModel:
        data = data.take(data.weights > 0).drop_unlabeled()
        parts = [data]
        if self.folds > 1:
            # No part tests another, so groups and times need not be respected.
            folds = make_inner_folds(data.with_fold_keys(None, None), self.folds, self.seed)
            parts = [data.take(fold.test) for fold in folds]
        members = map_parallel(self.classifier.train_model, parts)
        heading = (
            "Vote combines the probability distributions of these base learners:\n"
            f"{format_spec_lines([self.classifier.spec] * len(members))}"
            "using the 'Average of Probabilities' combination rule \n"
        )
        return CommitteeModel(data.header, tuple(members), heading, print_members=False)
