import os
import re
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

from pyweka_meta import Attribute, InputError, Instances, load, save
from pyweka_meta.core.registry import get_entries

from support.generated import THREE_LEARNERS
from support.paths import ROOT


def strip_times(text):
    return re.sub(r"Time taken.*", "", text)


def extract_tree(text):
    return re.search(r"MLJ48 \w+ tree.*?Size of the tree : \t\d+", text, re.S)[0]


def test_three_entry_points(shell):
    ways = [
        "python -m pyweka_meta.J48",
        "python -m pyweka_meta weka.classifiers.trees.J48",
        "pyweka-meta -Xmx2g -cp weka.jar weka.Run .J48",
    ]
    runs = [shell(f"{way} -t data/iris.arff") for way in ways]
    assert {(run.returncode, run.stderr) for run in runs} == {(0, "")}
    assert len({strip_times(run.stdout) for run in runs}) == 1
    assert "Correctly Classified Instances         144               96      %" in runs[0].stdout


def test_the_main_job_imports_nothing_heavy(shell):
    run = shell("python -X importtime -m pyweka_meta.StackingMDT -t data/labor.arff")
    assert "MLJ48 pruned tree" in run.stdout
    assert "numpy" in run.stderr
    assert not re.search("sklearn\n|scipy|pandas|tqdm", run.stderr)


def test_importing_an_entry_module_leaves_the_class(shell):
    run = shell("python -c 'import pyweka_meta.J48; from pyweka_meta import J48; print(J48())'")
    assert run.stdout == "J48()\n"


@pytest.mark.parametrize(
    "entry",
    [e for e in get_entries() if e.kind in ("classifier", "regressor", "filter", "command")],
    ids=lambda e: e.class_name,
)
def test_help_lists_every_option(cli, entry):
    text = cli(f"{entry.full_name} -h")
    assert all(
        f"\n  {option.flag}" in text for option in entry.load_class().declared_options.values()
    )
    assert entry.full_name in cli("list")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("StackingMTD -t data/iris.arff", "did you mean StackingMDT"),
        ("J48 -t nothing.arff", "nothing.arff: No such file"),
        ("J48", "give a training file"),
        ("Bagging -W J48 -- -C 0.1 -t data/iris.arff", "put -t before it"),
        ("J48 -t data/iris.arff -s 1 -s 2", "-s is given twice"),
        ("J48 -t data/iris.arff -c 1", "-class-type"),
        ("J48 -t data/iris.arff -x 151", "too few for 151 folds"),
        ("J48 -t data/iris.arff -T data/wine.arff", "sepal_length is absent"),
        ("J48 -t data/iris.arff -d data/iris.arff", "also an input"),
        ("J48 -t data/iris.arff -meta-file m.arff", "needs a stacking scheme"),
        ("J48 -t data/iris.arff > /dev/full", "No space left"),
        ("MLJ48 -t data/iris.arff", "run StackingMDT"),
        ("LinearRegression -t data/iris.arff", "ClassificationViaRegression"),
        ("J48 -t {inputs}/string_attribute.arff -x 2", "string attribute note; leave it out"),
        ("J48 -t {inputs}/bad_number.arff", "bad_number.arff, line 8: 4.25cm"),
        ("compare data/iris.arff -W J48 --run 0", "at least 1"),
        ("compare data/iris.arff -W J48 --rnus 2", "did you mean --runs"),
    ],
)
def test_bad_input_gets_one_line(shell, command, message):
    run = shell("pyweka-meta " + command.format(inputs=ROOT / "tests" / "inputs"))
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert message in run.stderr


def test_strings_can_be_filtered_out(cli):
    path = ROOT / "tests" / "inputs" / "string_attribute.arff"
    assert "Error on test data" in cli(f"FilteredClassifier -F RemoveType -t {path} -T {path}")


@pytest.mark.parametrize("name", ["level.arff", "level.csv"])
@pytest.mark.parametrize("extra", ["", "-base-attributes"])
def test_mlj48_regrows_the_tree_from_the_meta_file(cli, data, name, extra):
    text = cli(
        f'StackingMDT {THREE_LEARNERS} -M "-J" {extra} -t data/segment.arff -no-cv -meta-file {name}'
    )
    assert extract_tree(cli(f"MLJ48 -J -t {name} -no-cv")) == extract_tree(text)
    table, segment = load(name), data("segment")
    classes = np.array(segment.header.classes)[
        segment.class_indices[table.features[:, 0].astype(int) - 1]
    ]
    assert classes.tolist() == np.array(table.header.classes)[table.class_indices].tolist()


def test_a_saved_model_gives_the_same_listing(cli):
    listing = "-T data/labor.arff -p 0 -distribution"
    assert cli(f"StackingMDT -t data/labor.arff -d a.model {listing}") == cli(
        f"StackingMDT -l a.model {listing}"
    )
    with pytest.raises(InputError, match="holds a StackingMDT model"):
        cli("J48 -l a.model -T data/labor.arff")


def test_no_option_is_skipped_silently(cli):
    assert cli(
        "J48 -t data/iris.arff -g -d a.model -threshold-file roc.csv -plot a.png"
    ).startswith("digraph")
    assert all(os.path.getsize(name) for name in ("a.model", "roc.csv", "a.png"))


def test_a_closed_pipe_ends_quietly(shell):
    run = shell("pyweka-meta AllFilter -i data/waveform.arff | head -1")
    assert (run.stdout, run.stderr) == ("@relation waveform-weka.filters.AllFilter\n", "")


def test_files_that_would_outgrow_memory_are_refused(shell):
    header = (
        "@relation r\n"
        + "".join(f"@attribute a{j} numeric\n" for j in range(20_000))
        + "@attribute c {a,b}\n@data\n"
    )
    Path("wide.arff").write_text(header + "{}\n" * 500_000)
    packer = zlib.compressobj(1, wbits=31)
    Path("bomb.arff.gz").write_bytes(
        b"".join(packer.compress(b"\n" * 2**20) for _ in range(600)) + packer.flush()
    )
    for name in ("wide.arff", "bomb.arff.gz"):
        run = shell(f"ulimit -v 2000000; pyweka-meta JRip -t {name}")
        assert (run.returncode, run.stderr.count("\n")) == (1, 1)
        assert "the limit" in run.stderr


@pytest.mark.parametrize(
    ("scheme", "rows", "columns"),
    [
        ("RandomForest -I 100000", 20_000, 5),
        ("ClassificationViaRegression -W LinearRegression", 60, 4000),
    ],
)
def test_ctrl_c_ends_compiled_work_and_writes_nothing(working_directory, scheme, rows, columns):
    values = np.random.default_rng(0).integers(2, size=(rows, columns + 1))
    save(
        Instances([Attribute(f"a{j}", "nominal", ("0", "1")) for j in range(columns + 1)], values),
        "big.arff",
    )
    command = [sys.executable, "-m", "pyweka_meta", *f"{scheme} -t big.arff -d a.model".split()]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=60)[1], process.returncode) == (
        "pyweka-meta: interrupted\n",
        130,
    )
    assert sorted(os.listdir()) == ["big.arff", "data", "examples"]


def test_a_dash_from_a_word_processor_is_a_hyphen(cli):
    assert strip_times(cli("J48 \u2013t data/iris.arff \u2013U")) == strip_times(
        cli("J48 -t data/iris.arff -U")
    )


def test_a_loaded_model_says_that_it_keeps_its_class(cli, recwarn):
    cli("J48 -t data/vote.arff -no-cv -d a.model")
    expected = strip_times(cli("J48 -l a.model -T data/vote.arff -c last"))
    assert not recwarn
    assert strip_times(cli("J48 -l a.model -T data/vote.arff -c 1")) == expected
    assert "-c has no effect" in str(recwarn.pop().message)


def test_a_listing_holds_no_formula(cli):
    Path("a.csv").write_text('x,c\n1,"a,=1+1,b"\n2,z;=2+2;\n')
    cells = re.split(
        "[,;\n]", cli("IBk -t a.csv -no-cv -classifications CSV").partition("inst#")[2]
    )
    assert len(cells) > 15 and not [cell for cell in cells if cell.startswith("=")]


def test_j48s_options_print_in_wekas_order(cli):
    text = cli('Vote -t data/iris.arff -no-cv -B "J48 -M 3 -C 0.1 -J -A -B -S -O -L"')
    assert "J48 -L -O -S -B -A -J -C 0.1 -M 3\n" in text


def test_failed_save_keeps_the_evaluation(shell):
    result = shell("pyweka-meta J48 -t data/iris.arff -d /dev/full")
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "No space left" in result.stderr
    assert "Correctly Classified Instances         144" in result.stdout


def test_listing_shows_ignored_columns_and_new_labels_as_written(cli):
    rows = "".join(f"p{index},{'uv'[index % 2]},{index},{'ab'[index > 5]}\n" for index in range(12))
    Path("train.csv").write_text("id,shop,x,c\n" + rows)
    Path("test.csv").write_text("x,id,shop,c\n2,007,u,a\n11,n2,new,b\n")
    with pytest.warns(UserWarning, match="new"):
        text = cli("J48 -t train.csv -T test.csv -ignore id -p id,shop")
    assert re.findall(r"\((.*)\)", text) == ["id,shop", "007,u", "n2,new"]
    listing = cli("J48 -t train.csv -ignore id -x 3 -p id,x")
    assert sorted(re.findall(r"\(p(\d+),\1\)", listing), key=int) == list(map(str, range(12)))


def test_class_with_one_label_is_rejected_by_name(cli):
    Path("a.csv").write_text("x,remarks\n1,ok\n2,ok\n")
    with pytest.raises(InputError, match="remarks has only one label"):
        cli("J48 -t a.csv -no-cv")
    for scheme in ("LibSVM -S 2", "FilteredClassifier -F Normalize -W 'LibSVM -S 2'"):
        assert "Total Number of Instances" in cli(f"{scheme} -t a.csv -no-cv")


def test_identifier_column_gets_one_line_of_advice(shell):
    rows = "".join(f"p{index},{index},{'ab'[index > 14]}\n" for index in range(30))
    Path("a.csv").write_text("id,x,c\n" + rows)
    [line] = shell("pyweka-meta J48 -t a.csv").stderr.splitlines()
    assert "id is different in every row" in line
    assert shell("pyweka-meta J48 -t a.csv -ignore id").stderr == ""


def test_file_without_a_header_row(cli):
    Path("a.csv").write_text("".join(f"{index},{'ab'[index > 5]}\n" for index in range(12)))
    text = cli("J48 -t a.csv -T a.csv -no-header -v")
    assert re.search(r"Correctly Classified Instances +12 ", text)
