import pytest

from lake_pipeline import formats
from tests.formats.reading import records_of


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file of that name."""

    def read(content, name="input.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return records_of(path, **options)

    return read


@pytest.fixture
def rejection(read):
    """The message with which `read` rejects a file."""

    def rejection(content, name="input.csv", **options):
        with pytest.raises(formats.Rejected) as raised:
            read(content, name, **options)
        return str(raised.value)

    return rejection


@pytest.fixture
def convert(tmp_path):
    """Gives what was detected and the lake file."""

    def convert(content, name="input.csv", lake_format="csv", **options):
        source, target = tmp_path / name, tmp_path / "lake_file"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        return formats.convert(source, name, formats.ReadOptions(**options), lake_format, target), target

    return convert
