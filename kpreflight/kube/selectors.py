"""Label selectors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def has_labels(labels: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    """Whether a plain selector, such as a Service's, matches."""
    return wanted.items() <= labels.items()


def matches(selector: Mapping[str, Any], labels: Mapping[str, Any]) -> bool:
    """Whether a LabelSelector matches. An empty one matches everything."""
    wanted, expressions = selector.get("matchLabels"), selector.get("matchExpressions")
    if isinstance(wanted, dict) and not has_labels(labels, wanted):
        return False
    return not isinstance(expressions, list) or all(
        _holds(expression, labels) for expression in expressions if isinstance(expression, dict)
    )


def _holds(expression: Mapping[str, Any], labels: Mapping[str, Any]) -> bool:
    key, operator = str(expression.get("key")), str(expression.get("operator"))
    if operator in ("Exists", "DoesNotExist"):
        return (key in labels) == (operator == "Exists")
    values = expression.get("values")
    is_listed = key in labels and isinstance(values, list) and labels[key] in values
    return is_listed == (operator == "In")
