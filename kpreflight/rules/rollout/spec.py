"""What makes the controller call a Rollout's `spec` invalid, its strategy aside."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Finding, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT
from kpreflight.kube.selectors import matches
from kpreflight.rules.registry import rule
from kpreflight.rules.rollout._targets import WORKLOADS, referenced_kind
from kpreflight.rules.rollout.fields import is_misplaced
from kpreflight.wording import quoted

DEFAULT_DEADLINE = 600
_COUNTS = ("replicas", "minReadySeconds", "revisionHistoryLimit", "progressDeadlineSeconds")

invalid_spec = rule("rollout/invalid-spec", ERROR, ROLLOUT)


@invalid_spec
def numbers(rollout: Node) -> Iterator[Finding]:
    spec = rollout["spec"]
    for name in _COUNTS:
        if spec[name].known and (spec[name].integer or 0) < 0:
            yield Finding(spec[name], f"`{name}` must not be negative")
    deadline, ready = spec["progressDeadlineSeconds"], spec["minReadySeconds"]
    seconds, wait = deadline.integer if deadline else DEFAULT_DEADLINE, ready.integer or 0
    if seconds is not None and 0 <= seconds <= wait:
        yield Finding(
            deadline or ready,
            f"`progressDeadlineSeconds` ({seconds}) must be greater than"
            f" `minReadySeconds` ({wait})",
        )


@invalid_spec
def selector(rollout: Node) -> Iterator[Finding]:
    spec = rollout["spec"]
    wanted, labels = spec["selector"], spec.at("template", "metadata", "labels")
    if "workloadRef" in spec:
        return
    if not wanted:
        if not is_misplaced(wanted):
            yield Finding(wanted, "a Rollout needs a `selector`, or a `workloadRef`")
    elif not len(wanted["matchLabels"]) and not len(wanted["matchExpressions"]):
        yield Finding(wanted, "`selector` must not be empty", help="list labels in `matchLabels`")
    elif "template" in spec and not matches(wanted.mapping, labels.mapping):
        yield Finding(
            wanted,
            "`selector` must match the labels of the pod template",
            related=[Label(labels, "the pods' labels")],
            on_key=True,
        )
    for expression in wanted["matchExpressions"]:
        operator, has_values = expression["operator"], len(expression["values"]) > 0
        if operator.text not in ("In", "NotIn", "Exists", "DoesNotExist"):
            yield Finding(operator, "`operator` must be In, NotIn, Exists or DoesNotExist")
        elif has_values != (operator.text in ("In", "NotIn")):
            must = "must not" if has_values else "must"
            yield Finding(operator, f"with {quoted(operator.text)}, `values` {must} be set")


@invalid_spec
def template(rollout: Node) -> Iterator[Finding]:
    spec = rollout["spec"]
    pod = spec.at("template", "spec")
    if "workloadRef" in spec:
        return
    if not pod:
        if not is_misplaced(spec["template"]):
            yield Finding(pod, "a Rollout needs a pod template, or a `workloadRef`")
    elif pod["restartPolicy"].text in ("Never", "OnFailure"):
        yield Finding(pod["restartPolicy"], "a Rollout's `restartPolicy` must be 'Always'")
    if deadline := pod["activeDeadlineSeconds"]:
        yield Finding(deadline, "a Rollout's pods must not have `activeDeadlineSeconds`")


@invalid_spec
def workload_reference(rollout: Node) -> Iterator[Finding]:
    reference = rollout.at("spec", "workloadRef")
    metadata = rollout.at("spec", "template", "metadata")
    if type(reference.raw) is not dict:
        return
    if len(metadata["labels"]) or len(metadata["annotations"]):
        yield Finding(
            metadata.parent,
            "`template` must be empty when `workloadRef` supplies it",
            related=[Label(reference, "the template comes from here")],
            on_key=True,
        )
    if not reference["name"].text:
        yield Finding(reference["name"], "`workloadRef` needs a `name`")
    if reference.known and referenced_kind(reference) not in WORKLOADS:
        yield Finding(
            reference,
            f"`workloadRef` cannot refer to {quoted(referenced_kind(reference))}",
            help="name an apps/v1 Deployment or ReplicaSet, or a v1 PodTemplate",
            on_key=True,
        )
