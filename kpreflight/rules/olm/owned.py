"""A ClusterServiceVersion against the CRDs and the accounts that it counts on."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.absence import exists_unseen
from kpreflight.kube.kinds import CRD
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CSV, pod_templates
from kpreflight.kube.reference_sites import SERVICE_ACCOUNT
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.links import certainty
from kpreflight.rules.olm._csv import is_stub, owned_crds
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import closest, listed, quoted


def _is_whole_bundle(scope: Scope) -> bool:
    return scope.unit.kind == "olm" and scope.unit.complete


@cross_rule("olm/owned-crd", ERROR, CSV)
def owned_crds_exist(csv: Resource, scope: Scope) -> Iterator[Finding]:
    beside = [crd.name for crd in scope.of_kind(CRD)]
    for entry in () if is_stub(csv.root) else owned_crds(csv.root):
        name = entry["name"].text or ""
        crds = scope.named(CRD, name) if scope.unit.kind == "olm" else scope.find(CRD, name)
        faults = [list(_mismatches(entry, crd)) for crd in crds]
        if faults and all(faults):
            yield from faults[0]
        # Outside a bundle, the evidence is another CRD of its group.
        group = name.partition(".")[2]
        has_sibling = scope.unit.complete and any(n.partition(".")[2] == group for n in beside)
        if not crds and (_is_whole_bundle(scope) or has_sibling):
            meant = closest(name, set(beside) - {e["name"].text for e in entry.parent})
            yield Finding(
                entry["name"],
                f"the owned CRD {quoted(name)} is not shipped, so the operator stays Pending",
                help=f"did you mean '{meant}'?" if meant else "add its manifest",
                severity=ERROR if _is_whole_bundle(scope) else WARNING,
            )


def _mismatches(entry: Node, crd: Resource) -> Iterator[Finding]:
    kind, versions = crd.at("spec", "names", "kind"), crd.at("spec", "versions")
    if not kind.known or not kind.text or crd.is_unknown(versions.path):
        return
    served = [
        str(version["name"].text) for version in versions if version["served"].raw is not False
    ]
    severity = certainty(entry.resource, crd)
    if entry["version"].text not in served:
        yield Finding(
            entry["version"],
            f"CRD {quoted(crd.name)} does not serve version {quoted(entry.get('version', ''))},"
            " so the operator stays Pending",
            related=[Label(versions, "its versions")],
            help=f"it serves {listed(map(quoted, served)) or 'none'}",
            severity=severity,
        )
    if entry["kind"].text != kind.raw:
        message = f"the kind of CRD {quoted(crd.name)} is {quoted(kind.raw)}"
        yield Finding(
            entry["kind"], message, related=[Label(kind, "defined here")], severity=severity
        )


@cross_rule("olm/owned-crd", WARNING, CSV)
def shipped_crds_are_owned(csv: Resource, scope: Scope) -> Iterator[Finding]:
    if scope.unit.kind != "olm" or is_stub(csv.root):
        return
    owned = {entry["name"].text for entry in owned_crds(csv.root)}
    for crd in scope.of_kind(CRD):
        if crd.name not in owned:
            yield Finding(
                Field(crd, ("metadata", "name")),
                f"the bundle ships this CRD, but {csv} does not own it, so it fails validation",
                related=[Label(owned_crds(csv.root), "owned CRDs")],
            )


@cross_rule("olm/service-account", ERROR, CSV)
def service_accounts(csv: Resource, scope: Scope) -> Iterator[Finding]:
    install = csv.at("spec", "install", "spec")
    grants = [*install["permissions"], *install["clusterPermissions"]]
    granted = sorted({name for grant in grants if (name := grant["serviceAccountName"].text)})
    pods = [template["spec"] for template in pod_templates(csv)]
    accounts = [pod["serviceAccountName"] or pod["serviceAccount"] for pod in pods]
    unused = [name for name in granted if name not in {each.text for each in accounts}]
    # OLM puts a bundle's objects in one namespace, whatever they say.
    namespace = None if scope.unit.kind == "olm" else csv.namespace
    for pod, account in zip(pods, accounts, strict=True):
        name = account.text or "default"
        shipped = scope.find(SERVICE_ACCOUNT, name, namespace)
        fix = None
        if len(unused) == 1:
            fix = Fix.unsafe(f"use '{unused[0]}'", Edit.set(pod["serviceAccountName"], unused[0]))
        if name in granted and shipped and scope.unit.kind == "olm":
            yield Finding(
                Field(shipped[0], ("metadata", "name")),
                "OLM creates this ServiceAccount itself, so the bundle fails validation",
                related=[Label(account, "named here")],
                help="remove this manifest",
                severity=WARNING,
            )
        elif name == "default":
            if granted and unused == granted and name not in granted:
                message = (
                    f"the pods run as 'default', and the permissions go to {quoted(granted[0])}"
                )
                yield Finding(pod["serviceAccountName"], message, fix=fix, severity=WARNING)
        elif not (shipped or name in granted or _may_exist(name, csv, scope, bool(unused))):
            yield Finding(
                account,
                f"OLM does not create ServiceAccount {quoted(name)}, so the pods are refused",
                help="name it in `permissions` or `clusterPermissions`"
                + (f", which have {listed(map(quoted, granted))}" if granted else ""),
                fix=fix,
                severity=ERROR if _is_whole_bundle(scope) else WARNING,
            )


def _may_exist(name: str, csv: Resource, scope: Scope, has_unused_grant: bool) -> bool:
    if scope.unit.kind == "olm":
        return not scope.unit.complete
    namespace = csv.namespace or ""
    has_evidence = has_unused_grant or bool(scope.named("core/Namespace", namespace))
    return not has_evidence or exists_unseen(scope, SERVICE_ACCOUNT, name, namespace)
