"""An attribute evaluator's command line."""

from typing import cast

from pyweka_meta.attribute_selection.evaluator import Evaluator
from pyweka_meta.attribute_selection.search import SEARCH_KINDS, Search
from pyweka_meta.attribute_selection.selection import select_attributes
from pyweka_meta.cli.general_options import GeneralOptions
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.options import InputPath, Integer
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.class_column import ClassType
from pyweka_meta.io.loading import load
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import jobs


class Command(Scheme):
    """Selects attributes on a file, and prints Weka's report."""

    input_file = InputPath("-i", "The data: ARFF or CSV.")
    class_attribute = GeneralOptions.class_attribute
    search: Member[Search | None] = Member(
        "-s", None, "The search with its options. Default: Ranker or BestFirst.", SEARCH_KINDS
    )
    folds = Integer("-x", None, "Also repeat the selection in this many folds.", low=2)
    seed = Integer("-n", 1, "Seed of the folds.")
    class_type = GeneralOptions.class_type
    ignore = GeneralOptions.ignore
    groups = GeneralOptions.groups
    time = GeneralOptions.time
    no_header = GeneralOptions.no_header
    jobs = GeneralOptions.jobs

    @property
    def name(self) -> str:
        return "the command"

    def check_options(self) -> None:
        if not self.input_file:
            raise InputError("give the data with -i; -h lists the options")

    def run(self, evaluator: Evaluator, option_tokens: list[str]) -> int:
        assert self.input_file
        evaluator = evaluator.resolve_options(self.as_weka)
        capabilities = evaluator.get_capabilities()
        data = load(
            self.input_file,
            self.class_attribute,
            header=not self.no_header,
            class_type=cast("ClassType | None", self.class_type),
            ignore=self.ignore,
            groups=self.groups,
            time=self.time,
            class_type_hint=None if "numeric" in capabilities.targets else "nominal",
        )
        if self.class_attribute is None and not capabilities.requires_class:
            data = data.with_class(None)
        with jobs(self.jobs):
            print(select_attributes(data, evaluator, self.search, self.folds, self.seed))
        return 0
