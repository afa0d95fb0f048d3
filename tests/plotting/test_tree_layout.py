from itertools import combinations
from xml.etree import ElementTree

import pytest

import pyweka_meta as pw
from pyweka_meta.core.model import TreeDiagramNode
from pyweka_meta.plotting.tree_diagram import render_tree_svg


@pytest.mark.parametrize("name", ["iris", "soybean", "german"])
def test_rendered_labels_do_not_overlap_or_leave_the_figure(data, name):
    figure = pw.plot_tree(pw.J48().fit(data(name)))
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) >= 17
    assert not [pair for pair in combinations(boxes, 2) if pair[0].overlaps(pair[1])]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_svg_holds_names_as_text():
    nodes = [TreeDiagramNode(-1, "", "<script>", None), TreeDiagramNode(0, "= a&b", "x (1.0)", 0)]
    texts = list(ElementTree.fromstring(render_tree_svg(nodes)).itertext())
    assert texts == ["<script>", "= a&b", "x", "(1.0)"]
