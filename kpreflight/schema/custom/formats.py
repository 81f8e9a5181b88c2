"""The string formats that the API server checks, read as Go reads them."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import NamedTuple

from kpreflight.kube.addresses import parse_cidr, parse_ip
from kpreflight.kube.duration import parse_duration
from kpreflight.kube.names import dns_label, dns_subdomain
from kpreflight.schema.patterns import is_found

# Beyond Go's units, a schema's `duration` takes words. The last of each may be continued.
_UNIT_SECONDS = {
    ("ns", "nano"): 1e-9,
    ("us", "\u00b5s", "micro"): 1e-6,
    ("ms", "milli"): 1e-3,
    ("s", "sec"): 1,
    ("m", "min"): 60,
    ("h", "hr", "hour"): 3600,
    ("d", "day"): 86400,
    ("w", "wk", "week"): 604800,
}
_UUID = r"(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?%s[0-9a-f]{3}-?%s[0-9a-f]{3}-?[0-9a-f]{12}$"
_HEX = "[0-9a-fA-F]"
_LETTER = r"a-zA-Z0-9\p{S}\p{L}"
_BYTE = r"\s*(0|[1-9]\d?|1\d\d?|2[0-4]\d|25[0-5])\s*"


def schema_duration(text: str) -> float | None:
    """In seconds."""
    if (exact := parse_duration(text)) is not None:
        return exact
    amounts = [
        int(number) * size
        for number, word in re.findall(r"(?<![0-9])([0-9]{1,18})\s*([a-z\u00b5]+)", text.lower())
        for words, size in _UNIT_SECONDS.items()
        if word in words or word.startswith(words[-1])
    ]
    return sum(amounts) if amounts else None


class Url(NamedTuple):
    scheme: str
    host: str  # With its port.
    path: str
    query: str


def request_uri(text: str) -> Url | None:
    """An absolute URL or an absolute path."""
    match = re.fullmatch(r"(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?([^?]*)(?:\?(.*))?", text)
    if not match or re.search(r"[\x00-\x1f\x7f]", text):
        return None
    (scheme, path, query), host = match.groups(""), ""
    if not path.startswith("/"):
        return Url(scheme.lower(), "", "", query) if scheme or text == "*" else None
    if scheme and path.startswith("//"):
        authority, slash, rest = path[2:].partition("/")
        user, _, host = authority.rpartition("@")
        path = slash + rest
        if re.search(r"[^-\w.:~!$&'()*+,;=%@]", user, re.ASCII) or not _is_host(host):
            return None
    has_bad_escape = re.search(f"%(?!{_HEX}{_HEX})", text.partition("?")[0])
    return None if has_bad_escape else Url(scheme.lower(), host, path, query)


def _is_host(host: str) -> bool:
    if re.search(r"[ #\\^`{|}]|%(?!25)[0-7]", host):
        return False
    if host.startswith("["):
        _, bracket, port = host.rpartition("]")
        return bool(bracket and (":" not in host or re.fullmatch(r"(:[0-9]*)?", port)))
    return ":" not in host or bool(re.fullmatch("[0-9]*", host.rpartition(":")[2]))


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text.replace("0000-", "2000-"))
    except ValueError:
        return False
    return is_found(r"^\d{4}-\d\d-\d\d$", text)


def _is_date_time(text: str) -> bool:
    day, clock = [*text.lower().split("t"), ""][:2]
    return _is_date(day) and is_found(
        r"^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[-+]\d\d:\d\d)$", clock
    )


def _is_hostname(text: str) -> bool:
    word = f"[{_LETTER}]"
    # Lengths are counted apart, as counted Unicode classes make a huge automaton.
    form = rf"^({word}-?{word}*|({word}([-{_LETTER}]*{word})?\.)+\p{{L}}\p{{L}}+)$"
    labels = text.encode(errors="replace").split(b".")
    return len(b".".join(labels)) < 256 and max(map(len, labels)) < 64 and is_found(form, text)


def _is_isbn(text: str, length: int) -> bool:
    digits = re.sub(r"[\s-]", "", text)
    if len(digits) != length or not is_found(r"^(\d{9}X|\d+)$", digits):
        return False
    values = [10 if digit == "X" else int(digit) for digit in digits]
    if length == 10:
        return sum(place * value for place, value in enumerate(values, 1)) % 11 == 0
    return (sum(values) + 2 * sum(values[1::2])) % 10 == 0


def _is_card_number(text: str) -> bool:
    digits = [int(digit) for digit in reversed(re.findall("[0-9]", text))]
    checksum = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return 13 <= len(digits) <= 16 and checksum % 10 == 0


def _matching(pattern: str) -> Callable[[str], bool]:
    return partial(is_found, pattern)


def _mac(digits: int, separator: str) -> str:
    counts = "|".join(
        f"(?:{separator}{_HEX}{{{digits}}}){{{n // digits - 1}}}" for n in (12, 16, 40)
    )
    return f"^{_HEX}{{{digits}}}(?:{counts})$"


# By name without dashes, as the server compares them. It ignores every other format.
FORMATS: dict[str, Callable[[str], bool]] = {
    "bsonobjectid": _matching(f"^{_HEX}{{24}}$"),
    "byte": _matching(r"^([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/][A-Za-z0-9+/=])$"),
    "cidr": lambda text: parse_cidr(text) is not None,
    "creditcard": _is_card_number,
    "date": _is_date,
    "datetime": _is_date_time,
    "duration": lambda text: schema_duration(text) is not None,
    # Mail addresses have many legal forms, so this refuses only what none of them allows.
    "email": _matching(
        r'[<(":].*@|@.*\(|^\s*[^\s@,;.]+(\.[^\s@,;.]+)*@\s*[^\s@,;.]+(\.[^\s@,;.]+)*\s*$'
    ),
    "hexcolor": _matching(f"^#?({_HEX}{{3}}){{1,2}}$"),
    "hostname": _is_hostname,
    "ipv4": lambda text: "." in text and parse_ip(text) is not None,
    "ipv6": lambda text: ":" in text and parse_ip(text) is not None,
    "isbn": lambda text: _is_isbn(text, 10) or _is_isbn(text, 13),
    "isbn10": partial(_is_isbn, length=10),
    "isbn13": partial(_is_isbn, length=13),
    "k8slongname": lambda text: not dns_subdomain(text),
    "k8sshortname": lambda text: not dns_label(text),
    "mac": _matching("|".join((_mac(2, ":"), _mac(2, "-"), _mac(4, r"\.")))),
    "password": lambda text: True,
    "rgbcolor": _matching(rf"^rgb\({_BYTE},{_BYTE},{_BYTE}\)$"),
    "ssn": _matching(r"^\d{3}[- ]\d{2}[- ]\d{4}$"),
    "uri": lambda text: request_uri(text) is not None,
    "uuid": _matching(_UUID % (_HEX, _HEX)),
    "uuid3": _matching(_UUID % ("3", _HEX)),
    "uuid4": _matching(_UUID % ("4", "[89ab]")),
    "uuid5": _matching(_UUID % ("5", "[89ab]")),
}
_NAME_FORMATS_SINCE = 35


def format_test(name: str, minor: int) -> Callable[[str], bool] | None:
    is_too_new = name.startswith("k8s") and minor < _NAME_FORMATS_SINCE
    return None if is_too_new else FORMATS.get(name.replace("-", ""))
