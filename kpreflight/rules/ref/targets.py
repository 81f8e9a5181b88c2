"""References by name: the object, and the key, port or listener wanted of it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.pods import CONTAINER_LISTS, POD_HOLDERS, each
from kpreflight.kube.reference_sites import (
    CLAIM,
    CONFIG_MAP,
    LOOSELY,
    REFERRING_KINDS,
    SECRET,
    SERVICE,
    TO_START,
    VIRTUAL_SERVICE,
)
from kpreflight.kube.references import Reference, references
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.services import pods_of, service_facts
from kpreflight.kube.world import Scope
from kpreflight.rules.registry import cross_rule, prepare
from kpreflight.source.paths import FieldPath
from kpreflight.wording import closest, listed, quoted

_PARTS = ("ref/missing-key", "ref/missing-port")
_AWS_ACTION = "use-annotation"  # As a port, it makes the name that of a load balancer's action.
_AUTOSCALER = "autoscaling/HorizontalPodAutoscaler"
_SCALED_API_VERSION = ("spec", "scaleTargetRef", "apiVersion")


@summary
def _keys(holder: Resource) -> frozenset[str] | None:
    """None when they are unknown, or when the object is an empty shell to be filled later."""
    fields, data = ("data", "stringData", "binaryData"), holder.data
    if holder.unknown and any(holder.is_unknown((field,)) for field in fields):
        return None
    return frozenset().union(*[data[field] for field in fields if field in data]) or None


@summary
def _mounted_keys(workload: Resource) -> tuple[tuple[Reference, str, FieldPath], ...]:
    """Each `subPath` into a whole ConfigMap or Secret, and where it is written."""
    if workload.document and "subPath" not in workload.document.text:
        return ()
    found = []
    for reference in references(workload):
        path = reference.path
        if path[-4:-3] != ("volumes",) or reference.gk == CLAIM or reference.parts:
            continue
        pod, volume = workload.at(*path[:-4]), workload.at(*path[:-2]).raw.get("name")
        for name in CONTAINER_LISTS:
            for key in each(pod, (name, "*", "volumeMounts", "*", "subPath")):
                if key.known and key.raw.strip("./") and key.parent.raw.get("name") == volume:
                    found.append((reference, key.raw.removeprefix("./"), key.path))
    return tuple(found)


@summary
def _scaled_api_version(autoscaler: Resource) -> str | None:
    node = autoscaler.at(*_SCALED_API_VERSION)
    return node.text if node.known else None


prepare("ref", _AUTOSCALER, _scaled_api_version)
prepare("ref", REFERRING_KINDS, references)
prepare("ref", POD_HOLDERS, _mounted_keys)
prepare("ref", POD_HOLDERS, pods_of)  # For `selectors`, which is loaded only with a Service.
prepare("ref", (CONFIG_MAP, SECRET), _keys)


@cross_rule("ref/missing-object", WARNING, REFERRING_KINDS, also=_PARTS)
def targets_exist(referrer: Resource, scope: Scope) -> Iterator[Finding]:
    for reference in references(referrer):
        if reference.need == LOOSELY:
            continue
        namespace = reference.namespace_from(referrer)
        targets = scope.find(reference.gk, reference.name, namespace)
        if not targets:
            yield from _missing_object(referrer, reference, scope)
        for what, wanted, path in reference.parts:
            where = Field(referrer, path)
            if what == "key":
                yield from _missing_key(where, str(wanted), reference, targets, scope)
            elif what == "port" and targets and reference.gk == SERVICE:
                yield from _missing_port(where, wanted, targets)
            elif what == "listener" and targets:
                yield from _missing_listener(where, str(wanted), targets)


@cross_rule("ref/missing-key", ERROR, POD_HOLDERS)
def mounted_keys_exist(workload: Resource, scope: Scope) -> Iterator[Finding]:
    for reference, key, path in _mounted_keys(workload):
        if reference.need != LOOSELY and "$" not in key:
            targets = scope.find(reference.gk, reference.name, workload.namespace)
            yield from _missing_key(Field(workload, path), key, reference, targets, scope)


@cross_rule("ref/missing-object", WARNING, _AUTOSCALER)
def scaled_kind_exists(autoscaler: Resource, scope: Scope) -> Iterator[Finding]:
    written = _scaled_api_version(autoscaler)
    for reference in references(autoscaler):
        if not written or written.startswith(f"{reference.gk.partition('/')[0]}/"):
            continue
        if targets := scope.find(reference.gk, reference.name, autoscaler.namespace):
            node = autoscaler.at(*_SCALED_API_VERSION)
            meant = f"{targets[0].group}/{targets[0].version}"
            yield Finding(
                node,
                f"{targets[0]!r} is in '{meant}', so the autoscaler does not find it",
                fix=Fix.unsafe(f"use '{meant}'", Edit.set(node, meant)),
            )


def _missing_object(referrer: Resource, reference: Reference, scope: Scope) -> Iterator[Finding]:
    if any(wanted == _AWS_ACTION for _, wanted, _ in reference.parts):
        return
    from kpreflight.kube.absence import absent
    from kpreflight.rules.ref._evidence import closest_match

    namespace = reference.namespace_from(referrer)
    keys = [str(wanted) for what, wanted, _ in reference.parts if what == "key"]
    absence = absent(scope, reference.gk, reference.name, namespace, keys)
    if absence is None or _is_granted_too(referrer, reference, absence.meant):
        return
    kind = reference.gk.partition("/")[2]
    place = f" in namespace {quoted(namespace)}" if namespace else ""
    effect = "pods that need it cannot start; " if reference.need == TO_START else ""
    node, fix = referrer.at(*reference.path), None
    if absence.name and reference.path[-1] != "host":
        fix = Fix.unsafe(f"use '{absence.name}'", Edit.set(node, absence.name))
    # Point at the field to change, where the reference has one.
    sibling = node.parent[absence.path[-1]]
    yield Finding(
        sibling if not absence.name and absence.path[-1] != "name" and sibling else node,
        f"no {kind} {quoted(reference.name)} is defined{place}{absence.clue}",
        related=closest_match(absence),
        help=f"{effect}if it is created elsewhere, list it under `external` in the configuration",
        fix=fix,
        severity=ERROR if absence.is_certain else WARNING,
    )


def _is_granted_too(binding: Resource, reference: Reference, meant: Resource | None) -> bool:
    """A binding that lists one account name in several namespaces means to."""
    return (
        meant is not None
        and reference.path[0] == "subjects"
        and any(
            other.name == meant.name and other.namespace_from(binding) == meant.namespace
            for other in references(binding)
            if other.path[0] == "subjects"
        )
    )


def _missing_key(
    where: Field, key: str, reference: Reference, targets: Sequence[Resource], scope: Scope
) -> Iterator[Finding]:
    key_sets = list(map(_keys, targets))
    if _may_hold(key_sets, key):
        return
    if not targets and not any(gk.endswith("Secret") and "." in gk for gk in scope.cluster.by_kind):
        return
    from kpreflight.kube.producers import producers_of

    products = producers_of(scope, *reference[:2], reference.namespace_from(where.resource))
    key_sets += [product.keys for product in products]
    if not key_sets or _may_hold(key_sets, key):
        return
    holder = targets[0] if targets else products[0].producer
    message = f"{reference.gk.partition('/')[2]} {quoted(reference.name)} has no key {quoted(key)}"
    finding = _lacking("ref/missing-key", where, message, key, key_sets[0] or (), holder)
    if where.path[-1] == "subPath":
        finding.message += ", so an empty directory is mounted in place of the file"
        finding.severity = WARNING
    elif reference.need == TO_START:
        finding.message += ", so the container cannot start"
    yield finding


def _may_hold(key_sets: Sequence[Collection[str] | None], key: str) -> bool:
    return any(keys is None or key in keys for keys in key_sets)


def _missing_port(
    where: Field, wanted: str | int, services: Sequence[Resource]
) -> Iterator[Finding]:
    port_lists = [service_facts(service).ports for service in services]
    if wanted == _AWS_ACTION or any(not ports for ports in port_lists):
        return
    every_port = [port for ports in port_lists for port in ports or ()]
    if any(wanted in (name, number) for name, number, _ in every_port):
        return
    is_ingress = where.resource.kind == "Ingress"
    behind = next((number for _, number, target in every_port if target == wanted), None)
    alike = (number if isinstance(wanted, int) else name for name, number, _ in every_port)
    choices = [str(each) for each in alike if each]
    message = f"Service {quoted(services[0].name)} has no port {quoted(wanted)}"
    finding = _lacking(
        "ref/missing-port", where, message, None, choices, services[0], ("spec", "ports")
    )
    if behind is not None and isinstance(wanted, int):
        finding.help = f"{wanted} is the container's port; name the Service's own, {behind}"
        finding.fix = Fix.unsafe(f"use port {behind}", Edit("set", where.path, behind))
    # ingress-nginx also accepts a target port, and Istio sends to a Service's only port.
    if (is_ingress and behind is not None) or where.resource.gk == VIRTUAL_SERVICE:
        finding.severity = WARNING
    yield finding


def _missing_listener(where: Field, wanted: str, gateways: Sequence[Resource]) -> Iterator[Finding]:
    listeners = (item for gateway in gateways for item in gateway.at("spec", "listeners"))
    names = [name for item in listeners if (name := item["name"].text)]
    if names and wanted not in names:
        message = f"Gateway {quoted(gateways[0].name)} has no listener {quoted(wanted)}"
        path = ("spec", "listeners")
        yield _lacking("ref/missing-port", where, message, wanted, names, gateways[0], path)


def _lacking(
    id: str,
    where: Field,
    message: str,
    wanted: str | None,
    present: Collection[str],
    holder: Resource,
    path: FieldPath = ("metadata", "name"),
) -> Finding:
    choices = sorted(set(present))
    meant = wanted and closest(wanted, choices)
    offer = f"it has {listed(map(quoted, choices)) or 'none'}"
    return Finding(
        where,
        message,
        related=[Label(Field(holder, path), "defined here")],
        help=f"did you mean '{meant}'?" if meant else offer,
        fix=Fix.unsafe(f"use '{meant}'", Edit("set", where.path, meant)) if meant else None,
        rule=id,
        # Another folder's object may be another version of the one that is meant.
        severity=ERROR if holder.unit is where.resource.unit else WARNING,
    )
