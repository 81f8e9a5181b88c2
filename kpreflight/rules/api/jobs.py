"""Jobs and CronJobs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from kpreflight.findings import Edit, Finding, Fix
from kpreflight.kube import cron, names
from kpreflight.kube.node import Node
from kpreflight.kube.pods import containers
from kpreflight.kube.selectors import matches
from kpreflight.rules.api.constraints import (
    CONFLICT,
    INVALID,
    NAME,
    Constraint,
    at_most,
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
from kpreflight.rules.api.formats import DOMAIN_PREFIXED, NOT_NEGATIVE, QUALIFIED
from kpreflight.rules.api.tables import (
    any_of,
    conflict,
    constrain,
    fields,
    forbidden,
    given,
    missing,
    one_of,
    required,
    unless,
    when,
)
from kpreflight.rules.api.workloads import RESTART, SELECTOR, selector_mismatch
from kpreflight.source.paths import dig
from kpreflight.wording import closest

SCHEDULE = "api/invalid-schedule"
_MOST_INDEXES = 100_000
_GENERATED_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")


def _has_usual_policy(raw: dict[str, Any]) -> bool:
    policy = dig(raw, "template", "spec", "restartPolicy")
    return policy in ("Never", "OnFailure") and "podFailurePolicy" not in raw


def _restart_policy(job: Node) -> Iterator[Finding]:
    policy = job.at("template", "spec", "restartPolicy")
    if policy.parent and policy.value in (None, "", "Always"):
        message = "the pods of a Job need `restartPolicy` 'Never' or 'OnFailure'"
        message += ", not 'Always'" if policy.value else "; the default is 'Always'"
        fix = Fix.unsafe("write 'Never'", Edit.set(policy, "Never"))
        yield Finding(policy, message, fix=fix, rule=RESTART)
    elif policy.value == "OnFailure" and "podFailurePolicy" in job and minor_of(job) >= 26:
        yield refused(policy, "must be 'Never' when `podFailurePolicy` is set", RESTART)


def _leaves_selector_to_server(raw: dict[str, Any]) -> bool:
    labels = dig(raw, "template", "metadata", "labels") or {}
    has_own_labels = labels.keys().isdisjoint(_GENERATED_LABELS + _UID_LABELS)
    return has_own_labels and "selector" not in raw and "manualSelector" not in raw


def _selector(job: Node) -> Iterator[Finding]:
    if job.resource.kind == "CronJob":
        yield from forbidden("selector").findings(job)
        yield from forbidden("manualSelector", zero_ok=True).findings(job)
    elif job.get("manualSelector"):
        yield from required("selector").findings(job) or selector_mismatch(job)
    else:
        yield from _generated_selector(job)


def _generated_selector(job: Node) -> Iterator[Finding]:
    """The server adds labels with the Job's name and its new UID, and selects pods by them."""
    name = job.resource.at("metadata", "name").value
    labels = job.at("template", "metadata", "labels")
    count = 2 if minor_of(job) >= 27 else 1  # The prefixed labels came with 1.27.
    generated = dict.fromkeys(_GENERATED_LABELS[:count], name) | dict.fromkeys(_UID_LABELS[:count])
    for key, wanted in generated.items():
        if key in labels and labels.get(key) != wanted:
            yield conflict(labels[key], "is set by the server unless `manualSelector` is true")
    selector = job["selector"].mapping
    if not (matches(selector, generated) and matches(selector, labels.mapping | generated)):
        yield conflict(job["selector"], "is made by the server unless `manualSelector` is true")


def _indexed(job: Node) -> Iterator[Finding]:
    # Only a Job with neither field gets a default for `completions`.
    completions = job.get("completions")
    if completions is None and ("parallelism" in job or job.resource.kind == "CronJob"):
        yield missing(job["completions"])
        return
    completions = 1 if completions is None else completions
    name = job.resource.at("metadata", "name")
    if job.resource.kind == "Job" and completions > 0 and name.value:
        problem = names.dns_label(f"{name.value}-{completions - 1}")
        if problem and not names.dns_subdomain(name.value):
            yield refused(name, f"with an index is a host name, which {problem}", NAME)
    if job.get("maxFailedIndexes", 0) > completions >= 0 and minor_of(job) >= 29:
        yield conflict(job["maxFailedIndexes"], "must not be more than `completions`")
    if completions > _MOST_INDEXES and "backoffLimitPerIndex" in job and minor_of(job) >= 29:
        limit = between(0, 10_000)
        large = fields(required("maxFailedIndexes"), maxFailedIndexes=limit, parallelism=limit)
        yield from large.findings(job)


def _success_rule(success: Node) -> Iterator[Finding]:
    total = success.up(3).get("completions", 1)
    if indexes := success["succeededIndexes"]:
        spans = _index_spans(indexes.value)
        if spans is None or (spans and spans[-1].stop > total):
            problem = "must be rising indexes below `completions`, such as '0,2-4'"
            yield refused(indexes, problem)
            return
        total = sum(map(len, spans))
    if success.get("succeededCount", 0) > total >= 0:
        yield conflict(success["succeededCount"], f"must not be more than the {total} indexes")


def _index_spans(text: str) -> list[range] | None:
    spans: list[range] = []
    for item in text.split(",") if text else ():
        match = re.fullmatch(r"\+?([0-9]{1,18})(?:-\+?([0-9]{1,18}))?", item)
        if not match or (match[2] and int(match[2]) <= int(match[1])):
            return None
        if spans and int(match[1]) < spans[-1].stop:
            return None
        spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return spans


def _exit_codes(requirement: Node) -> Iterator[Finding]:
    codes, name = requirement["values"], requirement["containerName"]
    if codes.value and codes.value != sorted(codes.value):
        yield Finding(codes, "`values` must be in rising order", rule=INVALID, on_key=True)
    for exit_code in codes:
        if exit_code.value == 0 and requirement.get("operator") == "In":
            yield refused(exit_code, "must not be used with the operator 'In'")
    pod = requirement.up(4).at("template", "spec")
    if name and name.value not in [container.get("name") for container in containers(pod)]:
        yield refused(name, "is not a container of the pod")


def _fail_index(action: Node) -> Iterator[Finding]:
    if action.raw == "FailIndex" and "backoffLimitPerIndex" not in action.up(4):
        yield refused(action, "needs `backoffLimitPerIndex`", CONFLICT)


def _zone_in_schedule(schedule: Node) -> Iterator[Finding]:
    if minor_of(schedule) >= 29 or "timeZone" in schedule.parent:
        yield refused(schedule, "must not name a time zone", SCHEDULE, help="use `timeZone`")


def _time_zone(zone: Node) -> Iterator[Finding]:
    zones = _zones()
    if zone.raw not in zones:
        meant = closest(zone.raw, zones, cutoff=0.85)
        fix = Fix.unsafe(f"write '{meant}'", Edit.set(zone, meant)) if meant else None
        yield refused(zone, "must be an IANA time zone, such as 'Europe/Paris'", SCHEDULE, fix=fix)


@cache
def _zones() -> frozenset[str]:
    """From the tzdata package, so that the verdict does not depend on this machine."""
    from importlib.resources import files

    return frozenset(files("tzdata").joinpath("zones").read_text("ascii").split())


constrain("batch.Job batch.CronJob batch.JobTemplateSpec", required("spec"))
constrain(
    "batch.JobSpec",
    required("template"),
    Constraint(_has_usual_policy, _restart_policy),
    Constraint(_leaves_selector_to_server, _selector),
    when(
        "completionMode", "Indexed", fields(code(_indexed), parallelism=between(0, _MOST_INDEXES))
    ),
    since(
        29, unless("completionMode", "Indexed", forbidden("backoffLimitPerIndex maxFailedIndexes"))
    ),
    since(31, unless("completionMode", "Indexed", forbidden("successPolicy"))),
    since(29, given("maxFailedIndexes", required("backoffLimitPerIndex"))),
    since(29, given("podFailurePolicy", fields(podReplacementPolicy=enum("Failed")))),
    also=(RESTART, SELECTOR),
    parallelism=NOT_NEGATIVE,
    completions=NOT_NEGATIVE,
    activeDeadlineSeconds=NOT_NEGATIVE,
    backoffLimit=NOT_NEGATIVE,
    backoffLimitPerIndex=NOT_NEGATIVE,
    maxFailedIndexes=NOT_NEGATIVE,
    ttlSecondsAfterFinished=NOT_NEGATIVE,
    completionMode=strict(enum("NonIndexed Indexed")),
    podReplacementPolicy=strict(enum("TerminatingOrFailed Failed")),
    managedBy=strict(first(DOMAIN_PREFIXED, at_most(63))),
)
constrain("batch.SuccessPolicy", required("rules"), rules=at_most(20))
constrain(
    "batch.SuccessPolicyRule",
    where(lambda each: "succeededIndexes" not in each, any_of("succeededIndexes succeededCount")),
    code(_success_rule),
    succeededCount=NOT_NEGATIVE,
)
constrain("batch.PodFailurePolicy", rules=at_most(20))
constrain(
    "batch.PodFailurePolicyRule",
    required("action"),
    one_of("onExitCodes onPodConditions"),
    action=first(enum("FailJob FailIndex Ignore Count"), code(_fail_index)),
    onPodConditions=at_most(20),
)
constrain(
    "batch.PodFailurePolicyOnExitCodesRequirement",
    required("operator values"),
    code(_exit_codes),
    operator=enum("In NotIn"),
    values=first(unique(), at_most(255)),
)
constrain(
    "batch.PodFailurePolicyOnPodConditionsPattern",
    required("type"),
    type=QUALIFIED,
    status=enum("True False Unknown"),
)
constrain(
    "batch.CronJobSpec",
    required("schedule jobTemplate"),
    also=(SCHEDULE,),
    schedule=first(
        value(cron.schedule, SCHEDULE), Constraint(lambda raw: "TZ" not in raw, _zone_in_schedule)
    ),
    timeZone=strict(code(_time_zone)),
    concurrencyPolicy=enum("Allow Forbid Replace"),
    startingDeadlineSeconds=NOT_NEGATIVE,
    successfulJobsHistoryLimit=NOT_NEGATIVE,
    failedJobsHistoryLimit=NOT_NEGATIVE,
)
