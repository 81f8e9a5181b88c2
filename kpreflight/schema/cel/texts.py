"""Kubernetes' CEL functions for regular expressions and named formats, and schemas' times."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from itertools import islice

from kpreflight.kube import names
from kpreflight.schema.custom.formats import FORMATS, schema_duration
from kpreflight.schema.patterns import compiled, utf8

_NAME_FORMATS = {
    "dns1123Label": names.dns_label,
    "dns1123Subdomain": names.dns_subdomain,
    "dns1035Label": names.dns_1035_label,
    "qualifiedName": names.qualified_name,
    "labelValue": names.label_value,
}


def find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    found, end = [], -1
    for match in compiled(pattern).finditer(utf8(text)):
        # Go passes over an empty match that touches the one before it.
        if match.end() > end:
            found.append(match.group().decode(errors="replace"))
        end = match.end()
    return list(islice(found, None if most < 0 else most))


def find(text: str, pattern: str) -> str:
    match = compiled(pattern).search(utf8(text))
    return match.group().decode(errors="replace") if match else ""


def validate(format: str, text: str) -> list[list[str]]:
    """No list of problems, or one."""
    if format in FORMATS:
        return [] if FORMATS[format](text) else [[f"invalid {format}"]]
    if format.endswith("Prefix") and len(text) > 1 and text.endswith("-"):
        text = text[:-2] + "a"
    problem = _NAME_FORMATS[format.removesuffix("Prefix")](text)
    return [[problem]] if problem else []


def to_duration(text: str) -> timedelta:
    seconds = schema_duration(text)
    if seconds is None:
        raise ValueError
    return timedelta(seconds=seconds) or timedelta(microseconds=seconds > 0)


def to_timestamp(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
