"""Creates and saves matplotlib figures, without pyplot's global state or a display."""

import os
from importlib.util import find_spec
from typing import Any

from pyweka_meta.io.atomic_write import open_atomic
from pyweka_meta.io.input_file import PathLike
from pyweka_meta.runtime.errors import InputError

#: Text properties that keep names from users' files from being parsed as formulas.
PLAIN: Any = {"parse_math": False}


def create_figure(width: float, height: float) -> Any:
    """Return a matplotlib Figure of this size in inches."""
    if not find_spec("matplotlib"):
        raise InputError("plots need matplotlib: pip install matplotlib")
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=110, layout="constrained")


def get_image_format(path: PathLike) -> str:
    """Return the format that ``path`` names, or raise if such an image cannot be written."""
    if (suffix := os.path.splitext(path)[1][1:].lower()) not in ("png", "svg", "pdf"):
        raise InputError(f"{os.fspath(path)}: an image's name must end in .png, .svg or .pdf")
    create_figure(1, 1)
    return suffix


def save_figure(figure: Any, path: PathLike) -> None:
    with open_atomic(path) as file:
        figure.savefig(file, format=get_image_format(path))
