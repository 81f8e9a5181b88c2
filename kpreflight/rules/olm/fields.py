"""The fields of OLM's kinds."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CSV
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules import outlines
from kpreflight.rules.olm import CATALOG_SOURCE, OPERATOR_GROUP, SUBSCRIPTION
from kpreflight.rules.outlines import ANY, FLAG, INTEGER, TEXT, fields
from kpreflight.rules.registry import cross_rule, rule

_PERMISSIONS = [{"serviceAccountName": TEXT, "rules": [ANY]}]
_OUTLINES = {
    SUBSCRIPTION: {
        **fields(TEXT, "name channel source sourceNamespace startingCSV installPlanApproval"),
        "config": {
            **fields([ANY], "env envFrom tolerations volumeMounts volumes"),
            **fields(ANY, "affinity annotations nodeSelector resources selector"),
        },
    },
    OPERATOR_GROUP: {
        **fields(TEXT, "serviceAccountName upgradeStrategy"),
        "selector": fields(ANY, "matchLabels matchExpressions"),
        "staticProvidedAPIs": FLAG,
        "targetNamespaces": [TEXT],
    },
    CATALOG_SOURCE: {
        **fields(TEXT, "sourceType image address configMap description displayName publisher"),
        "grpcPodConfig": {
            **fields(TEXT, "priorityClassName securityContextConfig"),
            **fields(ANY, "affinity extractContent memoryTarget nodeSelector tolerations"),
        },
        "icon": ANY,
        "priority": INTEGER,
        "secrets": [TEXT],
        "updateStrategy": {"registryPoll": {"interval": TEXT}},
    },
    CSV: {
        **fields(TEXT, "displayName description maturity minKubeVersion replaces version"),
        **fields(ANY, "annotations cleanup labels release selector"),
        **fields([ANY], "icon links maintainers nativeAPIs relatedImages webhookdefinitions"),
        **fields(
            fields([ANY], "owned required"), "apiservicedefinitions customresourcedefinitions"
        ),
        "install": {
            "strategy": TEXT,
            "spec": {
                "deployments": [{"name": TEXT, "label": ANY, "spec": ANY}],
                **fields(_PERMISSIONS, "permissions clusterPermissions"),
            },
        },
        "installModes": [{"type": TEXT, "supported": FLAG}],
        **fields([TEXT], "keywords skips"),
        "provider": fields(TEXT, "name url"),
    },
}
_ANNOTATIONS = (
    *("olm.skipRange", "olm.operatorGroup", "olm.operatorNamespace"),
    *("olm.targetNamespaces", "olm.providedAPIs"),
)


def is_lacking(node: Node) -> bool:
    """Whether a field is absent or empty, and not merely misspelt or misindented."""
    is_empty = node.known and node.raw in (None, "", [])
    return is_empty and not outlines.is_misplaced(node, _OUTLINES[node.resource.gk])


@cross_rule("olm/invalid-field", ERROR, tuple(_OUTLINES))
def invalid_field(resource: Resource, scope: Scope) -> Iterator[Finding]:
    for finding in outlines.field_findings(resource.at("spec"), _OUTLINES[resource.gk], scope):
        # OLM drops a bundle's stray fields, and published bundles carry harmless ones.
        if resource.gk != CSV or not finding.on_key:
            yield finding
        elif finding.severity == ERROR:
            finding.severity = WARNING
            yield finding


@rule("olm/invalid-field", ERROR, (CSV, OPERATOR_GROUP))
def annotation_case(resource: Node) -> Iterator[Finding]:
    for key, annotation in resource.at("metadata", "annotations").items():
        for meant in _ANNOTATIONS:
            if key != meant and key.lower() == meant.lower():
                fix = Fix.safe(f"rename to `{meant}`", Edit.rename(annotation, meant))
                message = f"OLM ignores the annotation `{key}`; it reads `{meant}`"
                yield Finding(annotation, message, fix=fix, on_key=True)
