"""``python -m pyweka_meta ...``, and also the module behind each ``pyweka_meta.NAME``."""

import sys
from typing import Any

import pyweka_meta
from pyweka_meta.cli.main import main
from pyweka_meta.core.scheme_index import SCHEMES

_class_name = __spec__.name.rpartition(".")[2] if __spec__ else ""


def __getattr__(name: str) -> Any:
    if name != _class_name:
        raise AttributeError(name)
    return getattr(pyweka_meta, name)


if __name__ == "__main__":
    main([full_name for _, full_name, _, name in SCHEMES if name == _class_name] + sys.argv[1:])
