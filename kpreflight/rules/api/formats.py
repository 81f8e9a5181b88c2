"""Constraints that many tables share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from kpreflight.findings import Edit, Finding, Fix
from kpreflight.kube import addresses, names
from kpreflight.kube.node import Node
from kpreflight.kube.quantity import parse_quantity
from kpreflight.rules.api.constraints import (
    INVALID,
    LABEL,
    NAME,
    RANGE,
    REQUIRED,
    Constraint,
    before,
    between,
    code,
    each,
    enum,
    first,
    mapping,
    named,
    since,
    strict,
    unique,
    value,
)


def _is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def _unquote(node: Node) -> Fix | None:
    is_number = isinstance(node.raw, str) and _is_digits(node.raw)
    return Fix.safe("remove the quotes", Edit.set(node, int(node.raw))) if is_number else None


def int_or_string(number: Constraint, text: Constraint) -> Constraint:
    return Constraint(
        lambda raw: (number if type(raw) is int else text).holds(raw),
        lambda node: (number if type(node.raw) is int else text).explain(node),
    )


def amount(count: int | str) -> int | None:
    """The number in a count or a percentage."""
    if isinstance(count, int):
        return count
    return int(count[:-1]) if re.fullmatch(r"[0-9]{1,18}%", count) else None


def _percentage(text: str) -> str | None:
    is_valid = amount(text) is not None
    return None if is_valid else "must be a percentage such as '25%', or a number without quotes"


def _at_most_all(text: str) -> str | None:
    return "must not be more than 100%" if (amount(text) or 0) > 100 else None


def _no_backsteps(path: str) -> str | None:
    return "must not contain '..'" if ".." in path.split("/") else None


def _relative(path: str) -> str | None:
    return "must be a relative path" if path.startswith("/") else _no_backsteps(path)


def _file_mode(mode: int) -> str | None:
    return None if 0 <= mode <= 0o777 else "must be from 0 to 511, which is 0777 in octal"


def _octal(node: Node) -> Fix | None:
    """A mode such as 644, whose leading zero was left out."""
    if not re.fullmatch(r"[0-7]{3}", str(node.raw)):
        return None
    meant = int(str(node.raw), 8)
    return Fix.unsafe(f"write {meant}, which is 0{node.raw} in octal", Edit.set(node, meant))


def _not_empty(node: Node) -> Iterator[Finding]:
    yield Finding(node, f"{named(node)} must not be empty", rule=REQUIRED)


def _domain_prefixed(text: str) -> str | None:
    domain, _, path = text.partition("/")
    if not re.fullmatch(r"[A-Za-z0-9/._~%!$&'()*+,;=:-]+", path):
        return "must be a domain and a path, such as 'example.com/name'"
    problem = names.dns_subdomain(domain)
    return problem and f"has a domain that {problem}"


def kind_name(kind: str) -> str | None:
    return names.dns_1035_label(kind.lower())


def _known_review(versions: Node) -> Iterator[Finding]:
    if versions.value and not {"v1", "v1beta1"}.intersection(versions.value):
        yield Finding(versions, f"{named(versions)} must include 'v1' or 'v1beta1'", rule=INVALID)


def byte_count(texts: Iterable[str]) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts)


def _signed(quantity: str | float) -> int:
    return parse_quantity(quantity) or 0


DNS_LABEL = value(names.dns_label, NAME)
SUBDOMAIN = value(names.dns_subdomain, NAME)
DNS_1035_LABEL = value(names.dns_1035_label, NAME)
SERVICE_NAME = first(DNS_LABEL, before(36, DNS_1035_LABEL))
KIND = value(kind_name, NAME)
REVIEW_VERSIONS = first(each(DNS_1035_LABEL), unique(), code(_known_review))
QUALIFIED = value(names.qualified_name, NAME)
PATH_SEGMENT = value(names.path_segment, NAME)
CONFIG_KEY = value(names.config_key, NAME)
PORT_NAME = value(names.port_name, NAME, _unquote)
DOMAIN_PREFIXED = value(_domain_prefixed, NAME)
LABEL_KEY = value(names.qualified_name, LABEL)
LABEL_VALUE = value(names.label_value, LABEL)
LABELS = mapping(LABEL_KEY, LABEL_VALUE)

NOT_EMPTY = Constraint(bool, _not_empty)
NOT_NEGATIVE = between(0)
POSITIVE = between(1)
PORT = between(1, 65535)
PORT_OR_NAME = int_or_string(PORT, PORT_NAME)
PROTOCOL = enum("TCP UDP SCTP")
PULL_POLICY = enum("Always IfNotPresent Never")
PREEMPTION_POLICY = strict(enum("PreemptLowerPriority Never"))
COUNT_OR_PERCENT = strict(int_or_string(NOT_NEGATIVE, value(_percentage, fix=_unquote)))
COUNT_OR_SHARE = first(COUNT_OR_PERCENT, value(lambda raw: _at_most_all(str(raw)), RANGE))
QUANTITY = value(lambda raw: "must not be negative" if _signed(raw) < 0 else None, RANGE)
POSITIVE_QUANTITY = value(lambda raw: None if _signed(raw) > 0 else "must be more than 0", RANGE)

TRIMMED = value(lambda text: None if text == text.strip() else "must have no space at either end")
NO_BACKSTEPS = value(_no_backsteps)
RELATIVE_PATH = value(_relative)
FILE_PATH = first(
    RELATIVE_PATH, value(lambda path: "must not start with '..'" if path[:2] == ".." else None)
)
FILE_MODE = value(_file_mode, RANGE, _octal)
ABSOLUTE_PATH = value(lambda path: None if path.startswith("/") else "must start with '/'")

_UNAMBIGUOUS = since(36, value(addresses.unambiguous))
IP = first(value(addresses.ip), _UNAMBIGUOUS)
ROUTABLE_IP = first(value(addresses.routable_ip), _UNAMBIGUOUS)
CIDR = first(value(addresses.cidr), _UNAMBIGUOUS)
