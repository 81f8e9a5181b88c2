"""Image references, read as container runtimes read them: `[host/]path[:tag][@digest]`."""

import re
from functools import lru_cache
from typing import NamedTuple

DOCKER_HUB = "docker.io"

_LOWER = "abcdefghijklmnopqrstuvwxyz0123456789"
_WORD = f"{_LOWER}{_LOWER.upper()}_"
_PLAIN_PATH = f"{_LOWER}/-"
_HEX = "0123456789abcdef"
_DIGEST_LENGTHS = {"sha256": 64, "sha384": 96, "sha512": 128}
_LONGEST_PATH, _LONGEST_TAG = 255, 128
_COMPONENT = r"[a-z0-9]++(?:(?:\.|__?+|-++)[a-z0-9]++)*+"


class InvalidReferenceError(ValueError):
    """The text says what is wrong, and reads after a colon."""


class Reference(NamedTuple):
    registry: str  # With its port; `docker.io` when none is written.
    repository: str  # `library/nginx`
    tag: str | None  # As written: None where the runtime would assume `latest`.
    digest: str | None

    @property
    def name(self) -> str:
        return f"{self.registry}/{self.repository}"

    @property
    def host(self) -> str:
        """The registry without its port or brackets."""
        return _split_port(self.registry)[0].strip("[]")

    @property
    def target(self) -> str:
        """What is pulled. A digest wins over a tag."""
        return self.digest or self.tag or "latest"

    def __str__(self) -> str:
        """The one spelling of all references that pull the same thing."""
        return f"{self.name}{'@' if self.digest else ':'}{self.target}"


@lru_cache(maxsize=4096)
def parse_reference(text: str) -> Reference:
    """Raises `InvalidReferenceError`."""
    rest, at, digest = text.partition("@")
    name, colon, tag = rest.rpartition(":")
    if not colon or "/" in tag:
        name, colon, tag = rest, "", ""
    if "://" in name:
        raise InvalidReferenceError("it must not start with a URL scheme")
    registry, slash, path = name.partition("/")
    is_host = "." in registry or ":" in registry or registry != registry.lower()
    if not (slash and (is_host or registry == "localhost")):
        registry, path = DOCKER_HUB, name
    elif not _is_registry(registry):
        # The grammar reads `my_team.x/app` as a path with no host; nothing can pull that.
        raise InvalidReferenceError("the registry is not a host name with an optional port")
    if registry == "index.docker.io":
        registry = DOCKER_HUB
    _check_path(path)
    if colon:
        _check_tag(tag)
    if at:
        _check_digest(digest)
    elif len(text) == _DIGEST_LENGTHS["sha256"] and not text.strip(_HEX):
        raise InvalidReferenceError("64 hex digits are an image's id, not its name")
    if registry == DOCKER_HUB and "/" not in path:
        path = f"library/{path}"
    if len(path) > _LONGEST_PATH:
        raise InvalidReferenceError(f"the repository has more than {_LONGEST_PATH} characters")
    return Reference(registry, path, tag or None, digest or None)


def reference_or_none(text: object) -> Reference | None:
    """For callers that leave an invalid reference to `image/invalid-reference`."""
    try:
        return parse_reference(text) if isinstance(text, str) else None
    except InvalidReferenceError:
        return None


def _split_port(registry: str) -> tuple[str, str | None]:
    host, colon, port = registry.rpartition(":")
    return (host, port) if colon and not registry.endswith("]") else (registry, None)


@lru_cache(maxsize=256)
def _is_registry(registry: str) -> bool:
    host, port = _split_port(registry)
    if port is not None and not (port.isascii() and port.isdigit()):
        return False
    if host.startswith("[") and host.endswith("]"):
        return len(host) > len("[]") and not host[1:-1].strip(f"{_HEX}ABCDEF:")
    return host.isascii() and all(
        label.replace("-", "").isalnum() and label == label.strip("-") for label in host.split(".")
    )


def _check_path(path: str) -> None:
    # Most paths are settled without compiling the pattern.
    if not path.strip(_PLAIN_PATH) and "//" not in f"/{path}/".replace("-", "/"):
        return
    if not path:
        raise InvalidReferenceError("the repository is empty")
    if path != path.lower():
        raise InvalidReferenceError("the repository must be in lower case")
    if ":" in path:
        raise InvalidReferenceError("it has more than one tag, or a ':' in the repository")
    _check_characters("repository", path, f"{_LOWER}._-/")
    if "" in path.split("/"):
        raise InvalidReferenceError("the repository has an empty part, before or after a '/'")
    if not re.fullmatch(f"{_COMPONENT}(?:/{_COMPONENT})*+", path):
        raise InvalidReferenceError("'.', '_' and '-' must stand between letters or digits")


def _check_tag(tag: str) -> None:
    if not tag:
        raise InvalidReferenceError("the tag is empty")
    _check_characters("tag", tag, f"{_WORD}.-")
    if tag[0] in ".-":
        raise InvalidReferenceError(f"a tag must not start with '{tag[0]}'")
    if len(tag) > _LONGEST_TAG:
        raise InvalidReferenceError(f"the tag has more than {_LONGEST_TAG} characters")


def _check_digest(digest: str) -> None:
    algorithm, _, digits = digest.partition(":")
    length = _DIGEST_LENGTHS.get(algorithm)
    if length is None:
        raise InvalidReferenceError("what follows '@' must be a digest, 'sha256:' and 64 digits")
    if len(digits) != length or digits.strip(_HEX):
        raise InvalidReferenceError(f"a {algorithm} digest has {length} lower-case hex digits")


def _check_characters(part: str, text: str, allowed: str) -> None:
    if stray := text.strip(allowed):
        raise InvalidReferenceError(f"a {part} must not hold {stray[0]!a}")
