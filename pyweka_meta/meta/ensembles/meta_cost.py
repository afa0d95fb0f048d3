"""MetaCost."""

from pyweka_meta.core.options import Integer, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.ensembles.bagging import Bagging
from pyweka_meta.meta.wrappers.cost_sensitive import (
    CostSensitiveModel,
    CostWrapper,
    find_cheapest_classes,
)


@register_scheme("weka.classifiers.meta.MetaCost")
class MetaCost(CostWrapper):
    """Trains a learner on rows relabeled with their class of least expected cost (Domingos, 1999).

    A bagged copy of the learner estimates the class probabilities.
    """

    iterations = Integer("-I", 10, "Number of bags.", low=1, high=10**6)
    bag_percent = Integer(
        "-P", 100, "Each bag's size, as a percentage of the rows.", low=1, high=100
    )
    seed = Seed("-S", 1, "Seed of the bags.")

    def build_model(self, data: Instances) -> CostSensitiveModel:
        data, costs = data.drop_unlabeled(), self.load_costs(data)
        bagging = Bagging(
            classifier=self.classifier,
            iterations=self.iterations,
            bag_percent=self.bag_percent,
            seed=self.seed,
            as_weka=self.as_weka,
        )
        classes = find_cheapest_classes(bagging.train_model(data).predict(data), costs)
        relabeled = data.with_target(data.header.class_attribute, classes.astype(float))
        model = self.classifier.train_model(relabeled)
        heading = (
            "MetaCost cost sensitive classifier induction\n"
            f"Options: {self.options}\nBase learner: {self.classifier.format_trained_spec(model)}"
        )
        return CostSensitiveModel(data.header, model, heading, costs, minimizes_cost=False)
