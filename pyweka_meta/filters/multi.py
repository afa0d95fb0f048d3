"""MultiFilter and AllFilter."""

from typing import cast

from pyweka_meta.core.member_options import Members
from pyweka_meta.core.options import Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.base import Filter, Transform, TransformChain


@register_scheme("weka.filters.AllFilter")
class AllFilter(Filter):
    """Passes every row through."""


@register_scheme("weka.filters.MultiFilter")
class MultiFilter(Filter):
    """Applies several filters in order."""

    filters: Members[Filter] = Members(
        "-F", ("AllFilter",), "A filter; repeat the option for more.", ("filter",)
    )
    seed = Seed("-S", 1, "The seed of the members that were not given one.")

    def _seed_members(self) -> list[Filter]:
        scheme = self.resolve_options()
        return [member.with_seed(scheme.seed, keep_explicit=True) for member in scheme.filters]

    def format_tokens(self, inherits_as_weka: bool = False) -> list[str]:
        seeded = self.with_options(filters=self._seed_members())
        return Filter.format_tokens(seeded, inherits_as_weka)

    def _bind_transform(self, header: Header, transform: Transform) -> Filter:
        steps = cast(TransformChain, transform).steps
        return self.with_options(filters=[cast(TransformChain, step).scheme for step in steps])

    def filter_first_batch(self, data: Instances) -> tuple[Transform, Instances]:
        transforms = []
        for member in self._seed_members():
            transform, data = member.run(data)
            transforms.append(transform)
        # Early steps must not keep the values of columns that later steps remove.
        return TransformChain(tuple(transforms), "").restrict_to(None), data
