"""Array-only hot loops, in Cython's pure-Python mode. They run only when compiled."""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES


def _is_built(directory: str) -> bool:
    return os.path.exists(os.path.join(directory, f"java_random{EXTENSION_SUFFIXES[0]}"))


def _find_installed_build(checkout: str) -> str:
    """In a checkout's root the sources shadow the installed package, so use its kernels."""
    from filecmp import cmpfiles

    sources = [name for name in os.listdir(checkout) if name.endswith((".py", ".pxd"))]
    for entry in sys.path:
        directory = os.path.join(entry, "pyweka_meta", "kernels")
        if (
            _is_built(directory)
            and cmpfiles(checkout, directory, sources, shallow=False)[0] == sources
        ):
            return directory
    root = os.path.dirname(os.path.dirname(checkout))
    raise ImportError(f"the kernels in {root} are not compiled; run: pip install -e {root}")


if not _is_built(__path__[0]):
    __path__ = [_find_installed_build(__path__[0])]
