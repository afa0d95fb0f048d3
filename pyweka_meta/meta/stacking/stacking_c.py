"""StackingC."""

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, NOMINAL_TARGET, Capabilities
from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.model import Model
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.combination import Combination
from pyweka_meta.meta.level_one import LevelOne, TableMetaLearner
from pyweka_meta.meta.stacking.base import Stacking
from pyweka_meta.meta.wrappers.via_regression import make_indicator_data, normalize_responses
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import stored


@stored("ClassRegressions")
class PerClassRegressions(Combination):
    """One regression model for each class, on the learners' probabilities of that class."""

    members: tuple[Model, ...]

    reads_attributes = False

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        responses = [
            member.predict(Instances.from_features(member.header, distributions[:, :, index]))
            for index, member in enumerate(self.members)
        ]
        return normalize_responses(responses)

    def format_text(self) -> str:
        return "".join(member.format_text() + "\n\n" for member in self.members)


class _PerClassLearner(TableMetaLearner):
    def get_targets(self) -> frozenset[str]:
        return NOMINAL_TARGET

    def learn_combination(self, level_one: LevelOne) -> PerClassRegressions:
        attributes, class_count = level_one.make_output_attributes(), level_one.data.class_count

        def train_regressor(index: int) -> Model:
            probabilities = level_one.distributions[:, :, index]
            table = level_one.make_table(attributes[index::class_count], probabilities)
            return self.learner.train_model(make_indicator_data(table, index))

        return PerClassRegressions(tuple(map_parallel(train_regressor, range(class_count))))


@register_scheme("weka.classifiers.meta.StackingC")
class StackingC(Stacking):
    """Stacking where each class's regression sees only that class's probabilities (Seewald, 2002)."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE, weights=False)
    meta_heading = "Meta classifiers (one for each class)"

    meta_classifier: Member[Learner] = Member("-M", "LinearRegression -S 1", "The regressor.")

    def get_meta_learner(self) -> TableMetaLearner:
        return _PerClassLearner(self.meta_classifier)
