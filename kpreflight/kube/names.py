"""The formats of names. Each function says what is wrong with a text, or returns None.

A problem reads after the value: "'My_App' must not contain 'M' (use ...)".
"""

from __future__ import annotations

from collections.abc import Callable

Format = Callable[[str], str | None]

_DIGITS = "0123456789"
_LOWER = "abcdefghijklmnopqrstuvwxyz"
_ALPHANUMERIC = _LOWER + _LOWER.upper() + _DIGITS
# The characters of a format, and how a message names them.
_DNS_LABEL = _LOWER + _DIGITS + "-", "lower-case letters, digits and '-'"
_DNS_SUBDOMAIN = _DNS_LABEL[0] + ".", "lower-case letters, digits, '-' and '.'"
_LABEL = _ALPHANUMERIC + "-_.", "letters, digits, '-', '_' and '.'"
_HEADER = _ALPHANUMERIC + "-", "letters, digits and '-'"
_ENDS = "must start and end with a letter or digit"


def _spelling(text: str, alphabet: tuple[str, str], longest: int | None = None) -> str | None:
    if not text:
        return "must not be empty"
    if stray := text.lstrip(alphabet[0]):
        return f"must not contain {stray[0]!r} (use {alphabet[1]})"
    if longest and len(text) > longest:
        return f"must have at most {longest} characters, not {len(text)}"
    return None


def _word(text: str, alphabet: tuple[str, str], longest: int) -> str | None:
    problem = _spelling(text, alphabet, longest)
    return problem or (None if text[0].isalnum() and text[-1].isalnum() else _ENDS)


def dns_label(text: str) -> str | None:
    """RFC 1123: namespaces, containers, volumes."""
    return _word(text, _DNS_LABEL, 63)


def dns_1035_label(text: str) -> str | None:
    """Services."""
    return dns_label(text) or ("must start with a letter" if text[0].isdigit() else None)


def dns_subdomain(text: str) -> str | None:
    """RFC 1123: the names of most objects, and host names."""
    problem = _word(text, _DNS_SUBDOMAIN, 253)
    if not problem and (".." in text or ".-" in text or "-." in text):
        return "must have a letter or digit on both sides of each '.'"
    return problem


def wildcard_subdomain(text: str) -> str | None:
    """A host name whose first label may be `*`."""
    if "*" in text.removeprefix("*."):
        return "may have '*' only as its whole first label"
    return dns_subdomain("x" + text[1:] if text.startswith("*.") else text)


def qualified_name(text: str) -> str | None:
    """`name` or `example.com/name`: the keys of labels, annotations and taints."""
    prefix, slash, name = text.rpartition("/")
    if not slash:
        return _word(name, _LABEL, 63)
    if "/" in prefix:
        return "must have at most one '/'"
    if problem := dns_subdomain(prefix):
        return f"has a prefix that {problem}"
    problem = _word(name, _LABEL, 63)
    return problem and f"has a name after '/' that {problem}"


def label_value(text: str) -> str | None:
    return _word(text, _LABEL, 63) if text else None


def port_name(text: str) -> str | None:
    """An IANA service name: container ports, and references to them."""
    if problem := _word(text, _DNS_LABEL, 15):
        return problem
    if not text.strip(_DIGITS + "-"):
        return "must be a name with a letter in it, or a number without quotes"
    return "must not contain '--'" if "--" in text else None


def config_key(text: str) -> str | None:
    """A key of a ConfigMap or a Secret."""
    if text == "." or text.startswith(".."):
        return "must not be '.' or start with '..'"
    return _spelling(text, _LABEL, 253)


def path_segment(text: str) -> str | None:
    """The loosest format of an object's name, which RBAC kinds use."""
    if text in (".", ".."):
        return "must not be '.' or '..'"
    return "must not contain '/' or '%'" if "/" in text or "%" in text else None


def header_name(text: str) -> str | None:
    return _spelling(text, _HEADER)


def c_identifier(text: str) -> str | None:
    problem = _spelling(text, (_ALPHANUMERIC + "_", "letters, digits and '_'"))
    return problem or ("must not start with a digit" if text[0].isdigit() else None)
