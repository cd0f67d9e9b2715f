import pytest
import requests

from tests.support.server import serving


@pytest.fixture(scope="session")
def url():
    with serving("--model=en,en_fast") as server:
        yield server.url


@pytest.fixture(autouse=True)
def without_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def process(url):
    """Gives the result of /process."""

    def result(**given):
        reply = requests.post(f"{url}/process", given)
        assert reply.status_code == 200, reply.text
        return reply.json()["result"]

    return result
