"""The one HTTP client. URLs come from the files under check, so each hop is vetted and bounded.

Proxies are those of `HTTPS_PROXY` and `NO_PROXY`. Trusted are the system's CAs, or those of
`SSL_CERT_FILE` and `SSL_CERT_DIR`, and the public ones that httpx ships.
"""

from __future__ import annotations

import ipaddress
import socket
import ssl
import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import NamedTuple, Self

import certifi
import httpx

CONNECTIONS = 16
SILENCE_SECONDS = 10.0
REQUEST_SECONDS = 30.0
MAX_BYTES = 16 * 2**20
MAX_REDIRECTS = 5


class NetworkError(Exception):
    """No usable reply. The text holds no URL, as one may carry a password or a signed query."""


class UnreachableError(NetworkError):
    """The host gave no reply at all, so further requests to it are likely to be wasted."""


class Reply(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes
    url: httpx.URL  # After redirects.


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The address that a host spells, in any form that the resolver takes (`0x7f.1`)."""
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        host = "127.0.0.1"
    try:
        if ":" not in host:
            return ipaddress.IPv4Address(socket.inet_aton(host))
        address = ipaddress.IPv6Address(host)
    except (OSError, ValueError):
        return None
    return address.ipv4_mapped or address


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address is not None and address.is_loopback


def parse_url(url: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        return base.join(url) if base else httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        raise NetworkError("not a valid URL") from None


def require_allowed(url: httpx.URL, sent_by: httpx.URL | None = None) -> None:
    """Refuse plain HTTP off this machine, and a server that points further inward than it is."""
    if url.scheme != "https" and not (url.scheme == "http" and is_loopback(url.host)):
        raise NetworkError("only HTTPS is used, or HTTP on loopback")
    if (url.port or 0) >= 2**16:
        raise NetworkError("the port is out of range")
    address = _address(url.host)
    if address is None or address.is_global:
        return
    if address.is_link_local or address.is_unspecified:
        raise NetworkError("link-local and unspecified addresses are not asked")
    if sent_by is not None:
        sender = _address(sent_by.host)
        if sender is None or sender.is_global or sender.is_loopback < address.is_loopback:
            raise NetworkError("the server pointed at a private address")


class Client:
    """Threads may share one. Raises `NetworkError`, but not for a status code."""

    def __init__(self, ca_files: Iterable[str] = ()) -> None:
        try:
            trust = ssl.create_default_context()
            for path in (certifi.where(), *ca_files):
                trust.load_verify_locations(path)
            self._client = httpx.Client(
                verify=trust,
                timeout=SILENCE_SECONDS,
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=CONNECTIONS),
                headers={"User-Agent": "kpreflight"},
                # A proxy cannot reach this machine's loopback.
                mounts=dict.fromkeys(("http://", "all://localhost", "all://127.0.0.1")),
            )
        except OSError:
            raise NetworkError("a CA certificate file cannot be read") from None
        except (ImportError, ValueError, httpx.InvalidURL):
            raise NetworkError("the proxy settings cannot be used") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.close()

    def request(
        self,
        url: str | httpx.URL,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        form: Mapping[str, str] | None = None,
        max_bytes: int = MAX_BYTES,
    ) -> Reply:
        """Follows redirects, except with a form. Credentials stay with the first origin."""
        deadline = time.monotonic() + REQUEST_SECONDS
        try:
            request = self._client.build_request(method, url, headers=headers, data=form)
            require_allowed(request.url)
            for _ in range(MAX_REDIRECTS + 1):
                with closing(self._client.send(request, stream=True)) as response:
                    if response.next_request is None or form:
                        body = _read(response, max_bytes, deadline)
                        return Reply(response.status_code, response.headers, body, request.url)
                require_allowed(response.next_request.url, sent_by=request.url)
                request = response.next_request
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise _explained(error) from None
        raise NetworkError("too many redirects")


def _read(response: httpx.Response, max_bytes: int, deadline: float) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > max_bytes:
            raise NetworkError("the reply is too large")
        if time.monotonic() > deadline:
            raise NetworkError("no reply in time")
    return bytes(body)


def _explained(error: Exception) -> NetworkError:
    """Our own words, as the library's may quote a header."""
    if isinstance(error, httpx.TimeoutException):
        return UnreachableError("no reply in time")
    if isinstance(error, httpx.ProxyError):
        return UnreachableError("the proxy refused the connection")
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return UnreachableError("the server's certificate is not trusted")
    if isinstance(error, httpx.ConnectError):
        return UnreachableError("cannot connect")
    return NetworkError("the exchange was not valid HTTP")
