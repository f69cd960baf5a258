import pytest

from tests.support.bench import Rig


@pytest.fixture
def rig(tmp_path, open_enclosure):
    return Rig(tmp_path.resolve(), open_enclosure)


@pytest.fixture
def confined(tmp_path, enclosure):
    return Rig(tmp_path.resolve(), enclosure)
