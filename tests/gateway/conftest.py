import pytest

from tests.support.gateway import rigged


@pytest.fixture
async def rig():
    async with rigged() as made:
        yield made
