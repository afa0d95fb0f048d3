"""The result of training a meta-learner: a function of the base models' predictions."""

from pyweka_meta.core.model import Model, TreeDiagramNode
from pyweka_meta.data.arrays import Floats, Ints, encode_one_hot, find_predicted_classes
from pyweka_meta.data.instances import Instances
from pyweka_meta.serialization.stored import stored


def predict_votes(model: Model, data: Instances, distributions: Floats) -> Floats:
    """Return scores whose largest entries are the classes that count as ``model``'s predictions.

    These are ``distributions`` themselves, as in Weka, unless the model has a decision rule of its
    own, such as a threshold.
    """
    if not model.has_decision_rule:
        return distributions
    return encode_one_hot(model.predict_classes(data, distributions), distributions.shape[1])


@stored("Combination")
class Combination:
    """A trained meta-learner. Subclasses implement ``combine`` and ``format_text``."""

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        """Merge the base models' predictions.

        Parameters
        ----------
        distributions : ndarray of shape (rows, learners, outputs)
            There is one output for each class, or one for a numeric class.
        data : Instances
            The same rows, with their original attributes.

        Returns
        -------
        ndarray of shape (rows, outputs)
        """
        raise NotImplementedError

    def format_text(self) -> str:
        raise NotImplementedError

    @property
    def reads_attributes(self) -> bool | None:
        """Whether ``combine`` reads the attributes in ``data``, or None if that is unknown."""
        answers = {part.reads_attributes for part in self.get_parts()}
        if True in answers:
            return True
        return False if answers == {False} else None

    @property
    def counts_votes(self) -> bool:
        """Whether it counts predicted classes. If so, ``combine`` is given ``predict_votes``."""
        return False

    @property
    def selects_learner(self) -> bool:
        """Whether it returns one learner's output for each row, and so that learner's class."""
        return False

    def compute_selection(self, distributions: Floats, data: Instances) -> Floats:
        """Return each learner's weight in each row, if ``selects_learner`` is true."""
        raise NotImplementedError

    @property
    def has_decision_rule(self) -> bool:
        """Whether ``predict_classes`` may differ from the most probable class."""
        return False

    def predict_classes(self, distributions: Floats) -> Ints:
        """Return each row's class index, given the result of ``combine``."""
        return find_predicted_classes(distributions)

    def get_learner_weights(self) -> Floats | None:
        """Return each learner's overall fraction of the result, or None if that is undefined."""
        return None

    def get_parts(self) -> tuple[Combination, ...]:
        """Return the combinations inside this one, starting with the one that describes it."""
        return ()

    def build_diagram(self) -> list[TreeDiagramNode] | None:
        """Return the nodes in preorder if the combination is described by a tree."""
        parts = self.get_parts()
        return parts[0].build_diagram() if parts else None


@stored("TableModel")
class TableCombination(Combination):
    """An ordinary model whose attributes are the base models' outputs."""

    model: Model

    reads_attributes = False

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        features = distributions.reshape(len(distributions), len(self.model.header.features))
        return self.model.predict(Instances.from_features(self.model.header, features))

    def format_text(self) -> str:
        return self.model.format_text()

    def build_diagram(self) -> list[TreeDiagramNode] | None:
        return self.model.build_diagram()
