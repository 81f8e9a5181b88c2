"""Admission policies and their bindings, apart from their CEL."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.rules.api.admission import CONDITIONS, FAILURE_POLICY, MATCH_POLICY, NOT_BLANK
from kpreflight.rules.api.constraints import (
    NAME,
    at_most,
    code,
    each,
    enum,
    first,
    strict,
    unique,
    value,
    where,
)
from kpreflight.rules.api.formats import KIND, PATH_SEGMENT, SUBDOMAIN
from kpreflight.rules.api.tables import any_of, conflict, constrain, one_of, required, variants


def _actions(actions: Node) -> Iterator[Finding]:
    if {"Deny", "Warn"} <= set(actions.value):
        yield conflict(actions, "must not have both 'Deny' and 'Warn'")


def _group_version(text: str) -> str | None:
    group, _, version = text.rpartition("/")
    if names.dns_1035_label(version) or (group and names.dns_subdomain(group)):
        return "must be a version, or a group and a version"
    return None


def _one_line(message: str) -> str | None:
    text = message.strip()
    return None if text and "\n" not in text else "must be one line"


constrain(
    "admissionregistration.ValidatingAdmissionPolicy admissionregistration.MutatingAdmissionPolicy"
    " admissionregistration.ValidatingAdmissionPolicyBinding"
    " admissionregistration.MutatingAdmissionPolicyBinding",
    required("spec"),
)
constrain(
    "admissionregistration.ValidatingAdmissionPolicySpec",
    required("matchConstraints"),
    any_of("validations auditAnnotations"),
    matchConstraints=required("resourceRules"),
    failurePolicy=FAILURE_POLICY,
    matchConditions=CONDITIONS,
    auditAnnotations=first(at_most(20), unique("key")),
)
constrain(
    "admissionregistration.MutatingAdmissionPolicySpec",
    required("matchConstraints mutations reinvocationPolicy"),
    matchConstraints=required("resourceRules"),
    failurePolicy=FAILURE_POLICY,
    matchConditions=CONDITIONS,
    reinvocationPolicy=enum("Never IfNeeded"),
)
constrain(
    "admissionregistration.Mutation",
    required("patchType"),
    variants("patchType", ApplyConfiguration="applyConfiguration", JSONPatch="jsonPatch"),
    patchType=enum("ApplyConfiguration JSONPatch"),
    applyConfiguration=required("expression"),
    jsonPatch=required("expression"),
)
constrain("admissionregistration.MatchResources", matchPolicy=MATCH_POLICY)
constrain(
    "admissionregistration.ParamKind",
    required("apiVersion kind"),
    apiVersion=value(_group_version),
    kind=KIND,
)
constrain(
    "admissionregistration.Validation",
    required("expression"),
    expression=NOT_BLANK,
    message=value(_one_line),
    messageExpression=NOT_BLANK,
    reason=strict(enum("Forbidden Invalid RequestEntityTooLarge")),
)
constrain(
    "admissionregistration.Variable",
    required("name expression"),
    name=value(names.c_identifier, NAME),
    expression=NOT_BLANK,
)
constrain(
    "admissionregistration.AuditAnnotation",
    required("key valueExpression"),
    key=value(lambda key: names.qualified_name(f"policy/{key}"), NAME),
    valueExpression=first(NOT_BLANK, at_most(5 * 1024)),
)
constrain(
    "admissionregistration.ValidatingAdmissionPolicyBindingSpec",
    required("policyName validationActions"),
    policyName=SUBDOMAIN,
    validationActions=first(each(enum("Deny Warn Audit")), unique(), code(_actions)),
)
constrain(
    "admissionregistration.MutatingAdmissionPolicyBindingSpec",
    required("policyName"),
    policyName=SUBDOMAIN,
)
constrain(
    "admissionregistration.ParamRef",
    one_of("name selector"),
    where(lambda ref: ref.resource.version != "v1alpha1", required("parameterNotFoundAction")),
    name=PATH_SEGMENT,
    parameterNotFoundAction=enum("Allow Deny"),
)
