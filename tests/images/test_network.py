"""The HTTP client's limits."""

import gzip

import pytest

from bench.registry import Answer
from kpreflight import network
from kpreflight.network import Client, NetworkError, parse_url, require_allowed


@pytest.mark.parametrize(
    ("sender", "url", "is_allowed"),
    [
        (None, "https://registry.example.com", True),
        (None, "https://192.0.2.1", True),
        (None, "http://localhost:5000", True),
        (None, "http://[::1]:5000", True),
        (None, "http://registry.example.com", False),
        (None, "http://localhost.example.com", False),
        (None, "https://registry.example.com:70000", False),
        (None, "ftp://localhost", False),
        (None, "https://[fe80::1]", False),
        ("https://registry.example.com", "https://storage.example.net", True),
        ("https://registry.example.com", "https://192.0.2.1", False),
        ("https://registry.example.com", "http://localhost", False),
        ("https://registry.example.com", "https://0x7f.1", False),
        ("https://registry.example.com", "https://[::ffff:127.0.0.1]", False),
        ("https://192.0.2.1", "https://192.0.2.2", True),
        ("https://192.0.2.1", "https://127.0.0.1", False),
    ],
)
def test_which_urls_may_be_asked(sender, url, is_allowed):
    """This only judges the text; nothing is sent."""
    arguments = parse_url(url), sender and parse_url(sender)
    if is_allowed:
        require_allowed(*arguments)
    else:
        with pytest.raises(NetworkError):
            require_allowed(*arguments)


def test_each_redirect_is_judged(serve):
    target = serve()
    host = serve(lambda request: Answer(302, {"location": f"ftp://{target}/"}))
    with Client() as client, pytest.raises(NetworkError, match="only HTTPS"):
        client.request(f"http://{host}/")


def test_the_size_limit_counts_what_is_unpacked(serve):
    host = serve(
        lambda request: Answer(200, {"content-encoding": "gzip"}, gzip.compress(bytes(10**6)))
    )
    with Client() as client, pytest.raises(NetworkError, match="too large"):
        client.request(f"http://{host}/", max_bytes=10**5)


def test_a_reply_has_a_deadline(serve, monkeypatch):
    monkeypatch.setattr(network, "REQUEST_SECONDS", -1)
    host = serve(lambda request: Answer(200, body=b"late"))
    with Client() as client, pytest.raises(NetworkError, match="in time"):
        client.request(f"http://{host}/")


def test_a_proxy_is_used_but_not_for_loopback(serve, monkeypatch):
    proxy, host = serve(lambda request: Answer(403)), serve()
    monkeypatch.setenv("ALL_PROXY", f"http://{proxy}")
    # The proxy refuses the tunnel, so nothing goes further.
    target = host.replace("127.0.0.1", "registry.localhost")
    with Client() as client:
        assert client.request(f"http://{host}/v2/").status == 200
        with pytest.raises(NetworkError, match="proxy"):
            client.request(f"https://{target}/v2/")
    assert [request[:2] for request in proxy.requests] == [("CONNECT", target)]
