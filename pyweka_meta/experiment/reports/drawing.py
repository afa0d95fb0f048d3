"""A chart as a list of shapes, which is rendered as SVG text or as a matplotlib figure."""

import os
import unicodedata
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal, NamedTuple

from pyweka_meta.io.atomic_write import open_atomic
from pyweka_meta.io.input_file import PathLike
from pyweka_meta.plotting.figure import PLAIN, create_figure, get_image_format, save_figure

#: All lengths are in CSS pixels, and y grows downwards.
FONT_SIZE = 13
_PIXELS_PER_INCH = 96
_POINTS_PER_PIXEL = 0.75
_ACCENT_COLOR = "#2a74b5"
_DOT_RADIUS = 5

type Anchor = Literal["start", "middle", "end"]


class Stroke(NamedTuple):
    #: None means the color of text.
    color: str | None
    width: float


AXIS_STROKE = Stroke(None, 1)
GRID_STROKE = Stroke("#88888866", 0.6)
LEADER_STROKE = Stroke(f"{_ACCENT_COLOR}88", 0.8)
BAR_STROKE = Stroke(_ACCENT_COLOR, 4)


def estimate_text_width(text: str) -> float:
    """Return an upper bound on the width of ``text`` in the common sans-serif fonts."""

    def estimate_character_width(character: str) -> float:
        if character in "MWmw@%" or unicodedata.east_asian_width(character) in "WFA":
            return 1.05
        return 0.8 if character.isupper() or character in "#&+<=>^~" else 0.65

    return FONT_SIZE * sum(map(estimate_character_width, text))


@dataclass
class Drawing:
    """Lines, texts and dots."""

    title: str
    width: float = 0
    height: float = 0
    lines: list[tuple[float, float, float, float, Stroke]] = field(default_factory=list)
    texts: list[tuple[float, float, str, Anchor]] = field(default_factory=list)
    dots: list[tuple[float, float]] = field(default_factory=list)

    def add_line(
        self, x1: float, y1: float, x2: float, y2: float, stroke: Stroke = AXIS_STROKE
    ) -> None:
        self.lines.append((x1, y1, x2, y2, stroke))

    def add_text(self, x: float, y: float, text: str, anchor: Anchor = "middle") -> None:
        """Add one line of text, vertically centered on ``y``."""
        printable = "".join(character if character.isprintable() else " " for character in text)
        self.texts.append((x, y + FONT_SIZE / 3, printable, anchor))

    def render_svg(self) -> str:
        elements = [
            f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" '
            f'stroke="{stroke.color or "currentColor"}" stroke-width="{stroke.width}"/>'
            for x1, y1, x2, y2, stroke in self.lines
        ]
        elements += [
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{_DOT_RADIUS}" fill="{_ACCENT_COLOR}"/>'
            for x, y in self.dots
        ]
        elements += [
            f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
            for x, y, text, anchor in self.texts
        ]
        width, height = f"{self.width:.0f}", f"{self.height:.0f}"
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{escape(self.title)}" '
            f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" fill="currentColor" '
            f'font-family="sans-serif" font-size="{FONT_SIZE}">{"".join(elements)}</svg>\n'
        )

    def render_figure(self) -> Any:
        """Return a matplotlib Figure."""
        figure = create_figure(self.width / _PIXELS_PER_INCH, self.height / _PIXELS_PER_INCH)
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1))
        for x1, y1, x2, y2, (color, width) in self.lines:
            linewidth = width * _POINTS_PER_PIXEL
            axes.plot(
                [x1, x2],
                [y1, y2],
                color=color or "black",
                linewidth=linewidth,
                solid_capstyle="butt",
            )
        for x, y in self.dots:
            axes.plot(
                x, y, "o", color=_ACCENT_COLOR, markersize=2 * _DOT_RADIUS * _POINTS_PER_PIXEL
            )
        alignments = {"start": "left", "middle": "center", "end": "right"}
        for x, y, text, anchor in self.texts:
            axes.text(
                x, y, text, ha=alignments[anchor], size=FONT_SIZE * _POINTS_PER_PIXEL, **PLAIN
            )
        axes.set(xlim=(0, self.width), ylim=(self.height, 0))
        axes.axis("off")
        return figure

    def save_image(self, path: PathLike) -> None:
        """Write SVG, which needs no matplotlib, or PNG or PDF."""
        if _is_svg(path):
            with open_atomic(path) as file:
                file.write(self.render_svg().encode())
        else:
            save_figure(self.render_figure(), path)


def _is_svg(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(".svg")


def check_image_path(path: PathLike) -> None:
    """Raise InputError if ``save_image`` cannot write the format that ``path`` names."""
    if not _is_svg(path):
        get_image_format(path)
