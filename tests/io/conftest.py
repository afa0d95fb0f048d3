import pytest

from pyweka_meta import load


@pytest.fixture
def write_file(tmp_path):
    def write_content(content, name="file.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_content


@pytest.fixture
def load_text(write_file):
    return lambda content, name="file.csv", **options: load(write_file(content, name), **options)
