"""The examples that a ClusterServiceVersion offers in `alm-examples`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from kpreflight.findings import ERROR, WARNING, Field, Finding, Label
from kpreflight.kube.kinds import CRD
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CSV
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.olm._csv import is_stub, owned_crds
from kpreflight.rules.registry import cross_rule
from kpreflight.schema.custom.spec import IDENTITY
from kpreflight.wording import quoted


@cross_rule("olm/invalid-example", ERROR, CSV)
def examples(csv: Resource, scope: Scope) -> Iterator[Finding]:
    annotations = csv.at("metadata", "annotations")
    annotation = annotations["alm-examples"] or annotations["olm.examples"]
    if not annotation.text or is_stub(csv.root):
        return
    try:
        found = json.loads(annotation.text)
    except (ValueError, RecursionError) as error:
        place = ""
        if isinstance(error, json.JSONDecodeError):
            place = f": {error.msg}, on its line {error.lineno}"
        yield Finding(annotation, f"`{annotation.key}` is not valid JSON{place}", on_key=True)
        return
    if type(found) is not list or any(type(example) is not dict for example in found):
        yield Finding(annotation, f"`{annotation.key}` must be a list of objects", on_key=True)
        return
    for example in found:
        yield from _faults(example, annotation, scope)


def _faults(example: dict[str, Any], annotation: Node, scope: Scope) -> Iterator[Finding]:
    csv = annotation.resource.root
    api = str(example.get("apiVersion")), str(example.get("kind"))
    provided = {
        (f"{str(e['name'].text).partition('.')[2]}/{e['version'].text}", e["kind"].text): e
        for e in owned_crds(csv)
    } | {
        (f"{e['group'].text}/{e['version'].text}", e["kind"].text): e
        for e in csv.at("spec", "apiservicedefinitions", "owned")
    }
    if api not in provided:
        yield Finding(
            annotation,
            f"an example has kind {quoted(api[1])} in {quoted(api[0])},"
            " which the operator does not provide",
            related=[Label(owned_crds(csv), "owned CRDs")],
            on_key=True,
            severity=WARNING,
        )
        return
    if all(value is None for key, value in example.items() if key not in IDENTITY):
        return  # A blank form, for the user to fill in.
    from kpreflight.schema.custom.definition import check_against_crd

    named = {"metadata": {"name": "example"}} | example
    for crd in scope.named(CRD, provided[api]["name"].text or "")[:1]:
        for fault in check_against_crd(named, crd, scope.settings.minor):
            yield Finding(
                annotation,
                f"in the example of kind {quoted(api[1])}, {fault.message}",
                related=[Label(Field(crd, ("metadata", "name")), "its CRD")],
                help=fault.help,
                on_key=True,
                severity=WARNING,
            )
