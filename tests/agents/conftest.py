import socket

import pytest


@pytest.fixture
def silent_provider():
    """A base URL for a credential whose agent never calls its model."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
