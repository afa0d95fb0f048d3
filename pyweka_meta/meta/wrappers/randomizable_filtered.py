"""RandomizableFilteredClassifier."""

from pyweka_meta.core.registry import register_scheme
from pyweka_meta.meta.wrapper import make_learner_option
from pyweka_meta.meta.wrappers.filtered import FilteredClassifier, make_filter_option
from pyweka_meta.runtime.errors import InputError


@register_scheme("weka.classifiers.meta.RandomizableFilteredClassifier")
class RandomizableFilteredClassifier(FilteredClassifier):
    """FilteredClassifier on a random projection, as a member for RandomCommittee."""

    filter = make_filter_option("RandomProjection")
    classifier = make_learner_option("IBk")

    def check_options(self) -> None:
        if not any(member.get_capabilities().seeded for member in self.get_members()):
            raise InputError(
                f"{self.name}: -F (filter) or -W (classifier) must have a seed, "
                f"got {self.filter.name} and {self.classifier.name}; use FilteredClassifier"
            )
