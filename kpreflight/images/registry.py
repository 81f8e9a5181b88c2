"""Requests to one registry: authentication, retries, and giving up on a host that is down."""

from __future__ import annotations

import re
import threading
import time
from email.utils import parsedate_to_datetime
from pathlib import Path

import httpx

from kpreflight.images.credentials import Keychain
from kpreflight.images.reference import DOCKER_HUB, Reference
from kpreflight.images.tool_settings import containers_folder
from kpreflight.network import (
    Client,
    NetworkError,
    Reply,
    UnreachableError,
    is_loopback,
    parse_url,
    require_allowed,
)
from kpreflight.units.data import json_object

TRIES = 3
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 20.0
_MAX_BYTES = 8 * 2**20
_TRANSIENT = (408, 429, 500, 502, 503, 504)
_ACCEPT = ", ".join(
    (
        "application/vnd.oci.image.index.v1+json",
        "application/vnd.oci.image.manifest.v1+json",
        "application/vnd.docker.distribution.manifest.list.v2+json",
        "application/vnd.docker.distribution.manifest.v2+json",
    )
)


def _ca_files(registry: str) -> list[str]:
    folders = (Path("/etc/docker"), Path("/etc/containers"), containers_folder())
    return [str(p) for each in folders for p in (each / "certs.d" / registry).glob("*.crt")]


class Registry:
    """Threads may share one. Whatever proves nothing about an image raises `NetworkError`."""

    def __init__(self, reference: Reference, deadline: float) -> None:
        self._name = reference.registry
        self._deadline = deadline
        self._client = Client(_ca_files(self._name))
        self._keychain = Keychain(self._name)
        self._guard = threading.Lock()
        host = "registry-1.docker.io" if self._name == DOCKER_HUB else self._name
        self._root = parse_url(f"https://{host}/v2/")
        self._may_be_plain = is_loopback(reference.host)
        self._challenge: str | None = None
        self._authorizations: dict[str, str] = {}  # By repository, as tokens are scoped.
        self._given_up: str | None = None

    def close(self) -> None:
        self._client.close()

    def ask(self, repository: str, path: str | httpx.URL, method: str = "GET") -> Reply:
        """A reply with the status 200 or 404. `path` is below the repository, or a next page."""
        self._choose_scheme()
        url = parse_url(f"./{repository}/{path}", self._root) if isinstance(path, str) else path
        if not self._is_own(url):
            raise NetworkError("the registry pointed at another host")
        if self._challenge and repository not in self._authorizations:
            self._log_in(repository, self._challenge)
        reply = self._send_for(repository, url, method)
        if reply.status == 401 and self._is_own(reply.url):
            self._challenge = reply.headers.get("www-authenticate", "")
            self._log_in(repository, self._challenge)
            reply = self._send_for(repository, url, method)
        if reply.status not in (200, 404):
            raise _refusal(reply.status)
        return reply

    def _is_own(self, url: httpx.URL) -> bool:
        return (url.scheme, url.netloc) == (self._root.scheme, self._root.netloc)

    def _choose_scheme(self) -> None:
        """On loopback, plain HTTP if the registry answers it."""
        with self._guard:
            if self._may_be_plain:
                self._may_be_plain = False
                plain = self._root.copy_with(scheme="http")
                try:
                    if self._client.request(plain).status != 400:
                        self._root = plain
                except UnreachableError as error:
                    self._given_up = str(error)
                except NetworkError:
                    pass  # A TLS server may just hang up.

    def _send_for(self, repository: str, url: httpx.URL, method: str) -> Reply:
        headers = {"Accept": _ACCEPT} if "/manifests/" in url.path else {}
        if authorization := self._authorizations.get(repository):
            headers["Authorization"] = authorization
        return self._send(url, headers, method)

    def _send(
        self,
        url: httpx.URL,
        headers: dict[str, str],
        method: str = "GET",
        form: dict[str, str] | None = None,
    ) -> Reply:
        for attempt in range(TRIES):
            if self._given_up or time.monotonic() > self._deadline:
                raise NetworkError(self._given_up or "the time for asking registries ran out")
            try:
                reply = self._client.request(
                    url, method=method, headers=headers, form=form, max_bytes=_MAX_BYTES
                )
            except NetworkError as error:
                if not attempt:
                    continue  # A connection that was kept alive may have been closed.
                if isinstance(error, UnreachableError):
                    self._given_up = str(error)
                raise
            pause = _retry_after(reply) or FIRST_PAUSE_SECONDS * 2**attempt
            if reply.status not in _TRANSIENT or pause > LONGEST_PAUSE_SECONDS:
                break
            if attempt < TRIES - 1:
                time.sleep(pause)
        if reply.status == 429:
            self._given_up = str(_refusal(429))
        return reply

    def _log_in(self, repository: str, challenge: str) -> None:
        with self._guard:
            credentials = self._keychain.find(repository)
        basic = {"Authorization": f"Basic {credentials.basic}"} if credentials.basic else {}
        if not re.search(r"(?i)(^|,\s*)bearer\s", challenge):
            if not basic:
                raise _refusal(401)
            self._authorizations[repository] = basic["Authorization"]
            return
        token = credentials.bearer_token or self._token(
            repository, challenge, basic, credentials.identity_token
        )
        self._authorizations[repository] = f"Bearer {token}"

    def _token(
        self, repository: str, challenge: str, basic: dict[str, str], identity: str | None
    ) -> str:
        pairs = re.findall(r'\b(\w+)=(?:"([^"]*)"|([^,\s]*))', challenge)
        given = {key.lower(): in_quotes or bare for key, in_quotes, bare in pairs}
        realm = parse_url(given.get("realm", ""), self._root)
        require_allowed(realm, sent_by=self._root)
        wanted = {"scope": f"repository:{repository}:pull"}
        wanted |= {"service": given["service"]} if "service" in given else {}
        reply = None
        if identity:
            grant = {"grant_type": "refresh_token", "refresh_token": identity}
            reply = self._send(realm, {}, "POST", wanted | grant | {"client_id": "kpreflight"})
        if reply is None or reply.status == 404:
            reply = self._send(realm.copy_merge_params(wanted), basic)
        if reply.status != 200:
            raise _refusal(reply.status)
        answer = json_object(reply.body)
        token = answer.get("token") or answer.get("access_token")
        if not isinstance(token, str):
            raise NetworkError("the token service gave no token")
        return token


def _refusal(status: int) -> NetworkError:
    if status in (401, 403):
        return NetworkError("access was denied, so the image is private or does not exist")
    return NetworkError("the rate limit was reached" if status == 429 else f"HTTP status {status}")


def _retry_after(reply: Reply) -> float | None:
    """The header holds seconds or a date."""
    value = reply.headers.get("retry-after", "")
    try:
        is_date = not value.isdigit()
        seconds = parsedate_to_datetime(value).timestamp() - time.time() if is_date else int(value)
    except (ValueError, OverflowError):
        return None
    return seconds if seconds > 0 else None
