"""The fields of the kinds of Argo Rollouts 1.9 and Flagger 1.44."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Finding
from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules import outlines
from kpreflight.rules.outlines import ANY, FLAG, INTEGER, INTEGER_OR_TEXT, TEXT, fields
from kpreflight.rules.registry import cross_rule
from kpreflight.rules.rollout import ANALYSIS_TEMPLATES, FLAGGER_CANARY

_TEMPLATE = {"templateName": TEXT, "clusterScope": FLAG}
_ARGUMENTS = [{"name": TEXT, "value": TEXT, "valueFrom": ANY}]
_ANALYSIS = {
    "templates": [_TEMPLATE],
    "args": _ARGUMENTS,
    **fields(ANY, "dryRun measurementRetention analysisRunMetadata"),
}
_METADATA = fields(ANY, "labels annotations")
_STEP = {
    "setWeight": INTEGER,
    "pause": {"duration": INTEGER_OR_TEXT},
    "analysis": _ANALYSIS,
    "experiment": {
        "duration": TEXT,
        "templates": [fields(ANY, "name specRef replicas metadata selector weight service")],
        "analyses": [
            {**_TEMPLATE, "name": TEXT, "args": _ARGUMENTS, "requiredForCompletion": FLAG}
        ],
        **fields(ANY, "dryRun analysisRunMetadata scaleDownDelaySeconds"),
    },
    "setCanaryScale": {"weight": INTEGER, "replicas": INTEGER, "matchTrafficWeight": FLAG},
    "setHeaderRoute": {"name": TEXT, "match": [{"headerName": TEXT, "headerValue": ANY}]},
    "setMirrorRoute": {"name": TEXT, "match": [ANY], "percentage": INTEGER},
    "plugin": {"name": TEXT, "config": ANY},
}
_VIRTUAL_SERVICE = {"name": TEXT, "routes": [TEXT], "tlsRoutes": [ANY], "tcpRoutes": [ANY]}
_ROUTING = {
    "istio": {
        "virtualService": _VIRTUAL_SERVICE,
        "virtualServices": [_VIRTUAL_SERVICE],
        "destinationRule": {
            **fields(TEXT, "name canarySubsetName stableSubsetName"),
            "additionalSubsetNames": [TEXT],
        },
    },
    "nginx": {
        "stableIngresses": [TEXT],
        **fields(TEXT, "stableIngress annotationPrefix"),
        **fields(ANY, "additionalIngressAnnotations canaryIngressAnnotations"),
    },
    "alb": {
        "ingresses": [TEXT],
        "servicePort": INTEGER,
        "stickinessConfig": ANY,
        **fields(TEXT, "ingress rootService annotationPrefix"),
    },
    "managedRoutes": [{"name": TEXT}],
    "maxTrafficWeight": INTEGER,
    **fields(ANY, "smi ambassador appMesh traefik apisix plugins"),
}
_EITHER_STRATEGY = {
    "antiAffinity": ANY,
    "maxUnavailable": INTEGER_OR_TEXT,
    **fields(INTEGER, "scaleDownDelaySeconds scaleDownDelayRevisionLimit"),
    "abortScaleDownDelaySeconds": INTEGER,
}
_CANARY = {
    **_EITHER_STRATEGY,
    **fields(TEXT, "canaryService stableService"),
    **fields(_METADATA, "canaryMetadata stableMetadata"),
    "steps": [_STEP],
    "trafficRouting": _ROUTING,
    "analysis": {**_ANALYSIS, "startingStep": INTEGER},
    "maxSurge": INTEGER_OR_TEXT,
    "dynamicStableScale": FLAG,
    "pingPong": fields(TEXT, "pingService pongService"),
    "minPodsPerReplicaSet": INTEGER,
    "replicaProgressThreshold": {"type": TEXT, "value": INTEGER},
}
_BLUE_GREEN = {
    **_EITHER_STRATEGY,
    **fields(TEXT, "activeService previewService"),
    **fields(_METADATA, "activeMetadata previewMetadata"),
    **fields(_ANALYSIS, "prePromotionAnalysis postPromotionAnalysis"),
    **fields(INTEGER, "previewReplicaCount autoPromotionSeconds"),
    "autoPromotionEnabled": FLAG,
}
_ROLLOUT = {
    **fields(INTEGER, "replicas minReadySeconds revisionHistoryLimit progressDeadlineSeconds"),
    **fields(FLAG, "paused progressDeadlineAbort"),
    **fields(ANY, "template restartAt"),
    "selector": fields(ANY, "matchLabels matchExpressions"),
    "workloadRef": fields(TEXT, "apiVersion kind name scaleDown"),
    "rollbackWindow": {"revisions": INTEGER},
    "analysis": fields(INTEGER, "successfulRunHistoryLimit unsuccessfulRunHistoryLimit"),
    "strategy": {"canary": _CANARY, "blueGreen": _BLUE_GREEN},
}
_METRIC = {
    **fields(TEXT, "name interval initialDelay successCondition failureCondition"),
    **fields(INTEGER_OR_TEXT, "count failureLimit inconclusiveLimit"),
    **fields(INTEGER_OR_TEXT, "consecutiveErrorLimit consecutiveSuccessLimit"),
    "provider": ANY,
}
_ANALYSIS_TEMPLATE = {
    "metrics": [_METRIC],
    "templates": [_TEMPLATE],
    "args": _ARGUMENTS,
    **fields(ANY, "dryRun measurementRetention"),
}
_REFERENCE = fields(TEXT, "apiVersion kind name")
_FLAGGER_ANALYSIS = {
    **fields(INTEGER, "iterations threshold maxWeight stepWeight stepWeightPromotion mirrorWeight"),
    **fields(INTEGER, "primaryReadyThreshold canaryReadyThreshold"),
    **fields([ANY], "match alerts"),
    "interval": TEXT,
    "stepWeights": [INTEGER],
    "mirror": FLAG,
    "sessionAffinity": ANY,
    "metrics": [
        {
            **fields(TEXT, "name interval query"),
            **fields(ANY, "threshold templateVariables"),
            "thresholdRange": fields(ANY, "min max"),
            "templateRef": fields(TEXT, "name namespace"),
        }
    ],
    "webhooks": [fields(ANY, "name type muteAlert url timeout retries disableTLS metadata")],
}
_FLAGGER_CANARY = {
    **fields(TEXT, "provider metricsServer"),
    **fields(_REFERENCE, "targetRef ingressRef routeRef"),
    **fields(ANY, "autoscalerRef upstreamRef service"),
    **fields(FLAG, "skipAnalysis revertOnDeletion suspend"),
    "progressDeadlineSeconds": INTEGER,
    "analysis": _FLAGGER_ANALYSIS,
}
_OUTLINES = {
    ROLLOUT: _ROLLOUT,
    FLAGGER_CANARY: _FLAGGER_CANARY,
    **dict.fromkeys(ANALYSIS_TEMPLATES, _ANALYSIS_TEMPLATE),
}


def is_misplaced(node: Node) -> bool:
    """Whether this absent field is there after all, misspelt or misindented."""
    return outlines.is_misplaced(node, _OUTLINES[node.resource.gk])


@cross_rule("rollout/invalid-field", ERROR, tuple(_OUTLINES))
def invalid_field(resource: Resource, scope: Scope) -> Iterator[Finding]:
    return outlines.field_findings(resource.at("spec"), _OUTLINES[resource.gk], scope)
