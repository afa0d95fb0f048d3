import pandas as pd

import pyweka_meta as pw


def test_plots_draw_names_as_text(tmp_path):
    x = pd.DataFrame({"cost $\\frac{ $": range(20)})
    data = pw.Instances.from_pandas(x.assign(y=["$a$"] * 10 + ["_b"] * 10))
    model, statistics = pw.J48().fit(data), pw.cross_validate("J48", data)
    assert model._repr_svg_().count("cost $") == 1
    for figure in (pw.plot_tree(model), pw.plot_confusion(statistics), pw.plot_roc(statistics)):
        figure.savefig(tmp_path / "figure.png")
    assert [text.get_text()[:3] for text in figure.axes[0].get_legend().get_texts()] == [
        "$a$",
        "_b ",
    ]
