from ipaddress import ip_network

import pytest
from starlette.datastructures import Headers

from devices.agent.portal.endpoint import is_private

PROXY, PHONE, HERE = "10.0.0.2", "192.168.1.30", "127.0.0.1"


@pytest.mark.parametrize(
    ("peer", "headers", "expected"),
    [
        (PROXY, {"x-forwarded-proto": "https"}, True),
        (PROXY, {"x-forwarded-proto": "http"}, False),
        (PROXY, {"x-forwarded-proto": "https, http"}, False),
        (PROXY, {"x-forwarded-for": PHONE}, False),
        (PROXY, {}, False),
        (PHONE, {}, False),
        (PHONE, {"x-forwarded-proto": "https"}, False),
        (HERE, {}, True),
        ("::1", {"host": "[::1]:8000"}, True),
        (HERE, {"host": "192.168.1.20:8000"}, False),
        (HERE, {"x-forwarded-proto": "https"}, False),
        (HERE, {"x-forwarded-for": PHONE}, False),
    ],
)
def test_a_link_is_private_within_this_machine_or_on_a_trusted_proxys_word(peer, headers, expected):
    assert is_private(peer, Headers({"host": "localhost:8000"} | headers), [ip_network(PROXY)]) is expected
