"""Label selectors and node selectors."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    TOO_LARGE,
    code,
    each,
    enum,
    first,
    minor_of,
    since,
    where,
)
from kpreflight.rules.api.formats import LABEL_KEY, LABEL_VALUE, LABELS, SUBDOMAIN
from kpreflight.rules.api.tables import constrain, fields, forbidden, required, when


def _is_validated(node: Node) -> bool:
    """The server stores some selectors unread."""
    is_early_spread = "topologySpreadConstraints" in node.path and minor_of(node) < 27
    return not (is_early_spread or node.resource.group in ("autoscaling", "authorization.k8s.io"))


def _one_value(values: Node) -> Iterator[Finding]:
    if len(values) > 1:
        yield Finding(values, "`values` must have exactly one item", rule=TOO_LARGE, on_key=True)


_HAS_VALUES = when("operator", "In NotIn", required("values"))
_HAS_NO_VALUES = when("operator", "Exists DoesNotExist", forbidden("values"))
_ONE_VALUE = first(required("values"), fields(values=code(_one_value)))

constrain("meta.LabelSelector", matchLabels=where(_is_validated, LABELS))
constrain(
    "meta.LabelSelectorRequirement",
    where(_is_validated, required("key operator")),
    where(_is_validated, _HAS_VALUES),
    where(_is_validated, _HAS_NO_VALUES),
    key=where(_is_validated, LABEL_KEY),
    operator=where(_is_validated, enum("In NotIn Exists DoesNotExist")),
    values=where(_is_validated, since(27, each(LABEL_VALUE))),
)
constrain(
    "core.NodeSelectorTerm",
    matchExpressions=each(
        fields(
            required("key operator"),
            _HAS_VALUES,
            _HAS_NO_VALUES,
            when("operator", "Gt Lt", _ONE_VALUE),
            key=LABEL_KEY,
            operator=enum("In NotIn Exists DoesNotExist Gt Lt"),
            values=where(lambda n: "preference" not in n.path, since(33, each(LABEL_VALUE))),
        )
    ),
    matchFields=each(
        fields(
            required("key operator"),
            _ONE_VALUE,
            key=enum("metadata.name"),
            operator=enum("In NotIn"),
            values=each(SUBDOMAIN),
        )
    ),
)
constrain("core.NodeSelector", required("nodeSelectorTerms"))
