"""The models of AutoStack."""

from dataclasses import field

from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.averaging import average_predictions
from pyweka_meta.meta.stacking.summary import SummarizedModel
from pyweka_meta.serialization.stored import stored


@stored("FoldAverage")
class FoldAverageModel(Model):
    """The mean of one learner's models of the inner folds."""

    members: tuple[Model, ...]

    def compute_predictions(self, data: Instances) -> Floats:
        return average_predictions(self.members, self.header, data)

    def format_text(self) -> str:
        return "\n".join(member.format_text() for member in self.members)


@stored("LeaderboardRow")
class LeaderboardRow:
    """How one learner or combiner did. See ``AutoStack.leaderboard``."""

    name: str
    kind: str
    score: float
    weight: float
    seconds: float
    tested_rows: int
    status: str
    spec: str


@stored("AutoStackModel")
class AutoStackModel(SummarizedModel):
    """A stacked model, with the results of all the learners that were tried."""

    #: Best first, within each kind.
    leaderboard: tuple[LeaderboardRow, ...] = field(kw_only=True)
    metric_title: str = field(kw_only=True)
