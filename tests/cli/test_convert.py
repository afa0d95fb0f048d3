import gzip
from pathlib import Path

import numpy as np
import pytest

from pyweka_meta import InputError, load


def test_csv_loader_writes_to_a_file_but_not_over_its_input(cli):
    Path("in.csv").write_text("1,a\n2,b\n")
    printed = cli("CSVLoader in.csv -H")
    assert cli("CSVLoader in.csv -H -o out.arff") == ""
    assert Path("out.arff").read_text() == printed
    assert printed.endswith("@attribute att2 {a,b}\n\n@data\n\n1,a\n2,b\n")
    with pytest.raises(InputError, match="also an input"):
        cli("CSVLoader in.csv -H -o in.csv")
    assert Path("in.csv").read_text() == "1,a\n2,b\n"


def test_csv_loader_forces_types_and_missing_values(cli):
    Path("in.csv").write_text("a,b,c,d\n1,07,-9,x\n2,08,3.5,y\n")
    printed = cli("CSVLoader in.csv -N a -R b -M -9 -L d:y,x,z")
    assert "a {1,2}" in printed and "d {y,x,z}" in printed
    assert printed.endswith("\n1,7,?,x\n2,8,3.5,y\n")


def test_csv_saver_keeps_identifiers_and_null_like_classes(cli):
    text = "id,zip,region\n1234567890123456781,01234,EU\n1234567890123456782,00501,NA\n"
    Path("in.csv").write_text(text)
    assert cli("CSVSaver -i in.csv") == text.replace("NA", "'NA'")


def test_arff_saver_corrects_the_suffix_and_compresses(cli, data):
    with pytest.warns(UserWarning, match=r"writes out\.arff\.gz"):
        cli("ArffSaver -i data/iris.arff -o out.txt -compress")
    assert gzip.decompress(Path("out.arff.gz").read_bytes()).startswith(b"@relation")
    np.testing.assert_array_equal(load("out.arff.gz").values, data("iris").values)
    with pytest.raises(InputError, match=r"would replace out\.arff\.gz"):
        cli("ArffSaver -i data/glass.arff -o out.txt -compress")
    assert cli("ArffLoader out.arff.gz") == cli("ArffSaver -i data/iris.arff")


def test_libsvm_round_trip(cli, data):
    cli("LibSVMSaver -i data/iris.arff -o out.libsvm")
    assert Path("out.libsvm").read_text().startswith("0.0 1:5.1 2:3.5 3:1.4 4:0.2\n")
    np.testing.assert_array_equal(load("out.libsvm").values, data("iris").values)
    assert "@data\n{0 5.1,1 3.5,2 1.4,3 0.2}\n" in cli("LibSVMLoader out.libsvm")
    assert "att_4 <= 0.6: 0 (50.0)" in cli("J48 -t out.libsvm -no-cv")
    with pytest.raises(InputError, match="cannot hold the missing values"):
        cli("LibSVMSaver -i data/labor.arff")


def test_c45_loader_takes_the_stem(cli):
    Path("a.names").write_text("hue.\nhue: red, blue.\nsize: continuous.\n")
    Path("a.data").write_text("blue, 2.5.\n")
    assert cli("C45Loader a").endswith("@attribute size numeric\n\n@data\n\nblue,2.5\n")


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_filter_output_has_the_format_of_its_name(cli, name, separator):
    Path("in.csv").write_text("r1,2,a\nr2,4,b\n")
    for _ in range(2):
        cli(f"Normalize -i in.csv -no-header -ignore 1 -o {name}")
    assert Path(name).read_text() == "att2,att3\n0,a\n1,b\n".replace(",", separator)


def test_filter_class_type(cli):
    Path("in.csv").write_text("x,c\n1,10\n3,20\n")
    assert "@attribute c {10,20}" in cli("Normalize -i in.csv -c c -class-type nominal")
    with pytest.raises(InputError, match="needs a class"):
        cli("Normalize -i in.csv -class-type nominal")
