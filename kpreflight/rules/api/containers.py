"""A container's own fields."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.kube.pods import pod_of
from kpreflight.rules.api.constraints import (
    NAME,
    RANGE,
    at_most,
    before,
    between,
    code,
    enum,
    first,
    minor_of,
    refused,
    since,
    strict,
    unique,
    value,
    where,
)
from kpreflight.rules.api.formats import (
    DNS_LABEL,
    NOT_NEGATIVE,
    PORT,
    PORT_NAME,
    PORT_OR_NAME,
    POSITIVE,
    PROTOCOL,
    PULL_POLICY,
    TRIMMED,
)
from kpreflight.rules.api.tables import (
    conflict,
    constrain,
    dropped,
    fields,
    forbidden,
    given,
    one_of,
    required,
)


def _has_literal_image(container: Node) -> bool:
    """OpenShift fills in images from triggers."""
    resource = container.resource
    annotations = resource.at("metadata", "annotations")
    return resource.kind != "DeploymentConfig" and "image.openshift.io/triggers" not in annotations


def _restart_policy(policy: Node) -> Iterable[Finding]:
    """Only a sidecar has a policy of its own, until 1.35 gives one to every container."""
    minor, is_init = minor_of(policy), policy.path[-3] == "initContainers"
    if minor >= 35 or (is_init and policy.raw == "Always"):
        return RESTART_POLICY.findings(policy)
    if minor == 34:
        return [dropped(policy, "ContainerRestartRules", 35)]
    if is_init:
        return enum("Always").findings(policy)
    return [conflict(policy, "may be set only on the pod, or on an init container")]


def _resize_restarts(policies: Node) -> Iterator[Finding]:
    pod_policy = pod_of(policies.parent)["restartPolicy"]
    for policy in policies:
        if pod_policy.value == "Never" and policy.get("restartPolicy") == "RestartContainer":
            problem = "must be 'NotRequired' in a pod that never restarts"
            yield conflict(policy["restartPolicy"], problem, pod_policy)


def _sleep(seconds: Node) -> Iterator[Finding]:
    grace = pod_of(seconds.up(4)).get("terminationGracePeriodSeconds", 30)
    low = 1 if minor_of(seconds) < 33 else 0
    high = 1 if grace < 0 else grace
    if not low <= seconds.raw <= high:
        problem = f"must be from {low} to the pod's `terminationGracePeriodSeconds` ({high})"
        yield refused(seconds, problem, RANGE)


_ONE_SUCCESS = fields(
    successThreshold=value(lambda n: "must be 1 in this kind of probe" if n > 1 else None, RANGE)
)
RESTART_POLICY = enum("Always OnFailure Never")

constrain(
    "core.Container",
    required("name"),
    where(_has_literal_image, required("image")),
    since(35, given("restartPolicyRules", required("restartPolicy"))),
    name=DNS_LABEL,
    image=where(lambda node: node.resource.kind == "Pod", TRIMMED),
    imagePullPolicy=PULL_POLICY,
    terminationMessagePolicy=enum("File FallbackToLogsOnError"),
    ports=unique("name"),
    volumeMounts=unique("mountPath"),
    volumeDevices=first(unique("name"), unique("devicePath")),
    livenessProbe=_ONE_SUCCESS,
    startupProbe=_ONE_SUCCESS,
    readinessProbe=forbidden("terminationGracePeriodSeconds"),
    restartPolicy=strict(RESTART_POLICY.wrapped(lambda raw: False, _restart_policy)),
    restartPolicyRules=at_most(20),
    resizePolicy=first(unique("resourceName"), code(_resize_restarts)),
)
constrain(
    "core.ContainerPort",
    required("containerPort"),
    name=PORT_NAME,
    containerPort=PORT,
    hostPort=between(0, 65535),
    protocol=PROTOCOL,
)
constrain(
    "core.ContainerResizePolicy",
    required("resourceName restartPolicy"),
    resourceName=enum("cpu memory"),
    restartPolicy=enum("NotRequired RestartContainer"),
)
constrain("core.ContainerRestartRule", required("action exitCodes"))
constrain(
    "core.ContainerRestartRuleOnExitCodes",
    required("operator"),
    operator=enum("In NotIn"),
    values=at_most(255),
)
constrain(
    "core.Probe",
    one_of("exec httpGet tcpSocket grpc"),
    initialDelaySeconds=NOT_NEGATIVE,
    timeoutSeconds=NOT_NEGATIVE,
    periodSeconds=NOT_NEGATIVE,
    successThreshold=NOT_NEGATIVE,
    failureThreshold=NOT_NEGATIVE,
    terminationGracePeriodSeconds=POSITIVE,
)
constrain("core.LifecycleHandler", one_of("exec httpGet tcpSocket sleep"))
constrain("core.SleepAction", before(33, required("seconds")), seconds=code(_sleep))
constrain("core.ExecAction", required("command"))
constrain("core.HTTPGetAction", required("port"), port=PORT_OR_NAME, scheme=enum("HTTP HTTPS"))
constrain("core.HTTPHeader", required("name"), name=value(names.header_name, NAME))
constrain("core.TCPSocketAction", required("port"), port=PORT_OR_NAME)
constrain("core.GRPCAction", required("port"), port=PORT)
