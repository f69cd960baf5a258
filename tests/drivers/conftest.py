import pytest

from quorum_engine.agents.command.adapter import CommandAdapter
from tests.support.qa import scripted_qa, stub_console


@pytest.fixture
async def qa(tmp_path, request):
    async with scripted_qa(tmp_path, getattr(request, "param", "anthropic")) as made:
        yield made


@pytest.fixture
def on_a_terminal(monkeypatch):
    monkeypatch.setattr(CommandAdapter, "console", stub_console)
