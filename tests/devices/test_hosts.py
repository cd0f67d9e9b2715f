import os
from unittest import mock

import pytest

from parser.devices import hosts

BIND, ADDRESS = "JAX_COORDINATOR_BIND_ADDRESS", "JAX_COORDINATOR_ADDRESS"


@pytest.mark.parametrize(
    ("coordinator", "variables", "listens_on"),
    [
        ("head:7000", {}, "head:7000"),
        ("head:7000", {BIND: "10.0.0.1:7000"}, "10.0.0.1:7000"),
        (None, {BIND: "10.0.0.1:7000"}, "10.0.0.1:7000"),
        (None, {}, None),
        ("127.0.0.1:7000", {BIND: "[::]:7000"}, "127.0.0.1:7000"),
        ("localhost:7000", {BIND: "0.0.0.0:7000"}, "localhost:7000"),
        ("[::1]:7000", {BIND: "[::]:7000"}, "[::1]:7000"),
        (None, {ADDRESS: "127.0.0.1:7000"}, "127.0.0.1:7000"),
    ],
)
def test_where_the_coordinator_listens(monkeypatch, coordinator, variables, listens_on):
    """JAX is a stand-in, so nothing is opened."""
    jax = mock.Mock()
    monkeypatch.setattr(hosts, "jax", jax)
    with mock.patch.dict(os.environ, variables, clear=True):
        hosts.connect(coordinator, 2, 0)
    assert jax.distributed.initialize.call_args.kwargs["coordinator_bind_address"] == listens_on
