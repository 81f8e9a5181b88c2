"""How alike two names are."""

from __future__ import annotations

import re

MOST_CANDIDATES = 200  # Among more objects than this, a likeness is chance.
_HASH_SUFFIX = r"-[245-9bcdfghkmt]{10}$"  # As Kustomize's generators add.
_KIND_SUFFIX = (
    r"(?:-(?:svc|service|secrets?|creds|credentials|auth|tls|certs?|certificate"
    r"|app|deploy|deployment))+$"
)


def _shared_start(one: str, other: str) -> int:
    differing = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def is_typo(one: str, other: str) -> bool:
    """One slip of the hand apart. Names that differ in a digit are siblings, not slips."""
    if one == other or abs(len(one) - len(other)) > 1 or min(len(one), len(other)) < 4:
        return False
    start = _shared_start(one, other)
    end = _shared_start(one[start:][::-1], other[start:][::-1])
    rest, other_rest = one[start : len(one) - end], other[start : len(other) - end]
    is_swap = len(rest) == 2 and rest == other_rest[::-1]
    if not is_swap and max(len(rest), len(other_rest)) > 1:
        return False
    # A last word of one or two letters, as in `db-a` and `db-b`, also names a sibling.
    word = re.split(r"[-.]", one[: start + 1])[-1] + re.split(r"[-.]", one[start + 1 :])[0]
    return not re.search(r"\d", rest + other_rest) and (len(word) > 2 or not word.isalpha())


def is_variant(one: str, other: str) -> bool:
    """One is the other with something added at an end, or with its last word cut short."""
    one, other = (re.sub(_HASH_SUFFIX, "", name) for name in (one, other))
    short, long = sorted((one, other), key=len)
    return len(short) > 2 and (long.startswith(short) or long.endswith(f"-{short}"))


def differ_in_suffix(one: str, other: str) -> bool:
    """They name one thing, and end in different words for its kind: `web-svc`, `web-service`."""
    stems = {re.sub(_KIND_SUFFIX, "", re.sub(_HASH_SUFFIX, "", name)) for name in (one, other)}
    return len(stems) == 1
