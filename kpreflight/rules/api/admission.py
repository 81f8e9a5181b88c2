"""Webhook configurations, and the parts that admission policies share with them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    CONFLICT,
    INVALID,
    NAME,
    at_most,
    between,
    code,
    each,
    enum,
    first,
    refused,
    strict,
    unique,
    value,
)
from kpreflight.rules.api.formats import (
    ABSOLUTE_PATH,
    NOT_EMPTY,
    PATH_SEGMENT,
    PORT,
    QUALIFIED,
    REVIEW_VERSIONS,
)
from kpreflight.rules.api.tables import conflict, constrain, one_of, required


def _webhook_name(name: str) -> str | None:
    has_parts = name.count(".") >= 2
    return names.dns_subdomain(name) or (None if has_parts else "must have at least three parts")


def _url(url: Node) -> Iterator[Finding]:
    """The URL is left out of the message, as it may hold a password."""
    match = re.fullmatch(r"(?i)https://([^/?#@\s]+)(/[^?#\0-\x1f]*)?\??#?", url.raw)
    if not match or not re.fullmatch(r"(\[.*\]|[^:%\\^`{|}]*)(:[0-9]*)?", match[1]):
        message = "`url` must be https://host/path, with no user, query or fragment"
        yield Finding(url, message, rule=INVALID)


def _service_path(path: str) -> str | None:
    segments = path[1:].removesuffix("/").split("/") if path != "/" else []
    problem = next(filter(None, map(names.dns_subdomain, segments)), None)
    return problem and f"has a segment that {problem}"


def _wildcard_alone(items: Node) -> Iterator[Finding]:
    if "*" in items.value and len(items) > 1:
        yield conflict(items, "must not have other items beside '*'")


def _resources(resources: Node) -> Iterator[Finding]:
    texts = resources.value
    # The server looks only at the last item without a subresource.
    plain = [text for text in texts if "/" not in text]
    if ("*/*" in texts and len(texts) > 1) or ("*" in plain and plain[-1] != "*"):
        yield conflict(resources, "must not have items that its wildcard covers")
    for index, item in enumerate(resources):
        resource, slash, sub = item.value.partition("/")
        if slash and {f"{resource}/*", f"*/{sub}"}.intersection(texts[:index]):
            yield refused(item, "is covered by a wildcard before it", CONFLICT)


WILDCARD_ALONE = code(_wildcard_alone)
NOT_BLANK = value(lambda text: None if text.strip() else "must not be blank")
FAILURE_POLICY = strict(enum("Fail Ignore"))
MATCH_POLICY = strict(enum("Equivalent Exact"))
CONDITIONS = first(at_most(64), unique("name"))

constrain(
    "admissionregistration.MutatingWebhookConfiguration"
    " admissionregistration.ValidatingWebhookConfiguration",
    webhooks=unique("name"),
)
constrain(
    "admissionregistration.MutatingWebhook admissionregistration.ValidatingWebhook",
    required("name clientConfig sideEffects admissionReviewVersions"),
    name=value(_webhook_name, NAME),
    sideEffects=enum("None NoneOnDryRun"),
    admissionReviewVersions=REVIEW_VERSIONS,
    failurePolicy=FAILURE_POLICY,
    matchPolicy=MATCH_POLICY,
    reinvocationPolicy=strict(enum("Never IfNeeded")),
    timeoutSeconds=between(1, 30),
    matchConditions=CONDITIONS,
)
constrain(
    "admissionregistration.WebhookClientConfig apiextensions.WebhookClientConfig",
    one_of("service url"),
    url=strict(code(_url)),
)
constrain(
    "admissionregistration.ServiceReference apiextensions.ServiceReference",
    required("name namespace"),
    port=PORT,
    path=first(ABSOLUTE_PATH, value(_service_path)),
)
constrain(
    "admissionregistration.RuleWithOperations admissionregistration.NamedRuleWithOperations",
    required("operations apiGroups apiVersions resources"),
    operations=first(each(enum("CREATE UPDATE DELETE CONNECT *")), WILDCARD_ALONE),
    apiGroups=WILDCARD_ALONE,
    apiVersions=first(each(NOT_EMPTY), WILDCARD_ALONE),
    resources=first(each(NOT_EMPTY), code(_resources)),
    resourceNames=first(each(PATH_SEGMENT), unique()),
    scope=strict(enum("Cluster Namespaced *")),
)
constrain(
    "admissionregistration.MatchCondition",
    required("name expression"),
    name=QUALIFIED,
    expression=NOT_BLANK,
)
