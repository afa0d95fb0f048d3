import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import pyweka_meta as pw
from pyweka_meta.experiment.reports.charts import find_cliques
from pyweka_meta.experiment.reports.formats import escape_latex

from support.paths import ROOT

pytestmark = pytest.mark.usefixtures("working_directory")
MARKUP_NAME = "=<img src=x onerror=alert(1)>&_%"
LONG_NAME = "HistGradientBoostingClassifier With MANY WIDE Words"


@pytest.fixture(scope="module")
def study():
    files = {MARKUP_NAME: ROOT / "data/iris.arff", "glass": ROOT / "data/glass.arff"}
    schemes = {"ZeroR": "ZeroR", LONG_NAME: "IBk", "J48": "J48", "mdt": "StackingMDT -X 3"}
    return pw.compare(files, schemes, runs=1)


def test_tables_show_standard_deviations_and_the_best_in_bold():
    study = pw.compare("data/iris.arff", ["ZeroR", "OneR", "J48"], runs=1)
    deviation = f"{study.column('Percent_incorrect')[0, 2].std(ddof=1):.2f}"
    assert f"| **4.00** ± {deviation} |" in study.to_markdown()
    assert "| iris | 66.67 ± 0.00 |" in study.to_markdown()
    assert rf"& \textbf{{4.00}} $\pm$ {deviation} \\" in study.to_latex()
    assert f"<b>4.00</b> <small>± {deviation}</small>" in study.to_html()
    assert str(study).splitlines()[-2].split()[-1] == deviation
    for text in (str(study), study.to_markdown(), study.to_latex()):
        assert "x" not in text.split()
    assert r"\toprule" in study.to_latex() and r"\hline" not in study.to_latex()


def test_largest_score_is_bold_when_bigger_is_better():
    study = pw.compare("data/vote.arff", ["ZeroR", "J48"], metric="auc", runs=1, folds=3)
    assert "| vote | 0.500 ± 0.000 | **0.9" in study.to_markdown()


def test_scores_with_a_unit_keep_significant_digits_and_a_geometric_mean():
    cpu = pw.load("data/cpu.arff")
    tiny = cpu.with_target(cpu.header.class_attribute, cpu.y * 1e-8)
    study = pw.compare({"cpu": cpu, "tiny": tiny}, "ZeroR", runs=1)
    rows = {line[:14].strip(): line.split()[-1] for line in str(study).splitlines()[4:8]}
    assert float(rows["tiny"]) == pytest.approx(float(rows["cpu"]) * 1e-8)
    assert float(rows["Geometric mean"]) == pytest.approx(float(rows["cpu"]) * 1e-4)


def test_names_are_escaped_in_markdown_and_latex(study):
    assert r"=\textless{}img src=x onerror=alert(1)\textgreater{}\&\_\% & 66.67" in study.to_latex()
    assert r"| =\<img src=x onerror=alert(1)\>\&\_% | 66.67" in study.to_markdown()
    assert escape_latex(r"\input{x}") == r"\textbackslash{}input\{x\}"


def test_document_is_written_but_replaces_no_data_set(study):
    assert study.to_markdown("tables.md") == Path("tables.md").read_text("utf-8")
    shutil.copy("data/iris.arff", "tables.tex")
    with pytest.raises(pw.InputError, match="is a data set"):
        study.to_latex("tables.tex")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_latex_compiles_and_fits_the_page(study):
    preamble = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n"
    Path("paper.tex").write_text(preamble + study.to_latex() + r"\end{document}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0 and "Overfull" not in result.stdout


def test_cliques_are_the_maximal_runs_within_the_critical_difference():
    assert find_cliques(np.array([1, 1.5, 2, 2.8, 5]), 1) == [(0, 2), (2, 3)]


@pytest.mark.parametrize("method", ["plot_critical_difference", "plot_score_against_time"])
def test_figures_hold_every_name_unclipped(study, method):
    figure = getattr(study, method)()
    figure.draw_without_rendering()
    texts = figure.axes[0].texts
    assert sum(text.get_text().startswith(tuple(study.schemes)) for text in texts) == 4
    for text in texts:
        assert all(figure.bbox.contains(*point) for point in text.get_window_extent().corners())


def test_diagram_is_saved_alone(cli):
    command = "compare data/iris.arff data/wine.arff -W ZeroR -W tree=J48 --runs 1 --diagram"
    cli(f"{command} ranks.svg")
    assert {"tree (1.00)", "ZeroR (2.00)"} <= set(
        ElementTree.parse("ranks.svg").getroot().itertext()
    )
    cli(f"{command} ranks.pdf")
    assert Path("ranks.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_report_in_a_browser(study, working_directory):
    from playwright.sync_api import sync_playwright

    study.to_html("study.html")
    find_clipped_texts = """() => [...document.querySelectorAll("svg text")].filter(text => {
        const inner = text.getBoundingClientRect(), outer = text.closest("svg").getBoundingClientRect();
        return inner.left < outer.left || inner.right > outer.right || inner.bottom > outer.bottom;
    }).map(text => text.textContent)"""
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((working_directory / "study.html").as_uri())
        assert len(requests) == 1
        assert page.locator("img, script").count() == 0
        assert page.locator("h3").all_inner_texts() == [f"{MARKUP_NAME}: mdt", "glass: mdt"]
        assert page.get_by_role("img", name="Tree").count() == 2
        assert page.locator("table").count() == 3 + 2
        assert page.get_by_role("img", name="Error against time").locator("circle").count() == 4
        assert LONG_NAME in page.get_by_role("img", name="Critical difference").text_content()
        assert page.evaluate(find_clipped_texts) == []
