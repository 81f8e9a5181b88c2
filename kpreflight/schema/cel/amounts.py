"""Kubernetes' CEL functions for quantities (in billionths) and semantic versions."""

from __future__ import annotations

import re
from typing import Any

from kpreflight.kube.quantity import UNIT, parse_quantity

_NUMBER = "(?:0|[1-9][0-9]{0,18})"
_LABEL = rf"(?:{_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_SEMVER = (
    rf"({_NUMBER}(?:\.{_NUMBER}){{2}}(?:-{_LABEL}(?:\.{_LABEL})*)?)"
    r"(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
)


def quantity(text: str) -> str:
    amount = parse_quantity(text) if text == text.strip() else None
    if amount is None:
        raise ValueError
    return str(amount)


def is_integer(amount: str) -> bool:
    whole, fraction = divmod(int(amount), UNIT)
    return not fraction and -(2**63) <= whole < 2**63


def as_integer(amount: str) -> int:
    if not is_integer(amount):
        raise ValueError
    return int(amount) // UNIT


def as_float(amount: str) -> float:
    return float(f"{amount}e-9")


def add(sign: int, amount: str, other: str | int) -> str:
    return str(int(amount) + sign * (int(other) if isinstance(other, str) else other * UNIT))


def semver(text: str, normalise: bool = False) -> str:
    """Without its build, which no comparison reads."""
    if normalise:
        parts = [re.sub("^0+(?=[0-9])", "", p) for p in text.removeprefix("v").split(".", 2)]
        text = ".".join([*parts, "0", "0"][:3])
    match = re.fullmatch(_SEMVER, text)
    if not match:
        raise ValueError
    return match[1]


def version_part(index: int, version: str) -> int:
    return int(version.partition("-")[0].split(".")[index])


def _rank(value: str) -> Any:
    """Quantities and versions share `compareTo`, and only a version has dots."""
    if "." not in value:
        return int(value)
    release, _, early = value.partition("-")
    labels = [(0, int(p), "") if p.isdigit() else (1, 0, p) for p in early.split(".")]
    return [int(part) for part in release.split(".")], not early, labels


def compare(one: str, other: str) -> int:
    first, second = _rank(one), _rank(other)
    return int(first > second) - int(first < second)
