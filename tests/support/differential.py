"""Compares the verdict on a built-in object with that of a real API server."""

import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import yaml

from kpreflight.config.load import load_settings
from kpreflight.engine.objects import ObjectChecker
from kpreflight.engine.recognise import has_identity
from kpreflight.findings import Finding
from kpreflight.kube.resource import Resource
from kpreflight.rules.api.tables import TABLES
from kpreflight.schema.builtin import api_of
from support.mutations import Mutator

MINOR = 34  # Of the server that the tests install.
SEEDS = Path(__file__).parent.parent / "seeds"
# Refusals that another cluster would not give.
_OF_THIS_CLUSTER = (
    r"failed to allocate|not in the valid range|already allocated|already exists"
    r"|not configured (on this cluster|for dual-stack)|label on the containing namespace"
)


def manifests_in(folder):
    """The distinct built-in objects in a folder's YAML files, as kubectl would send them."""
    found = {}
    for path in sorted(filter(Path.is_file, Path(folder).rglob("*.y*ml"))):
        with suppress(yaml.YAMLError, ValueError, TypeError):
            for value in yaml.load_all(path.read_bytes(), yaml.CSafeLoader):
                if has_identity(value) and _is_built_in(value):
                    text = json.dumps(value, default=str)
                    found[text] = json.loads(text)
    return list(found.values())


def _is_built_in(value):
    is_crd = value["kind"] == "CustomResourceDefinition"
    is_served = (value["apiVersion"], value["kind"]) in api_of(MINOR).kinds
    return is_served and not is_crd and "items" not in value


@cache
def _checker(minor):
    settings = load_settings(isolated=True, select=["schema", "api"])._replace(minor=minor)
    checker = ObjectChecker(settings)
    checker.rulebook.load_all()
    return checker


def mutator(minor, seeds):
    _checker(minor)
    enums = {
        (name.partition(".")[2], field): cell.choices
        for name, cells in TABLES.items()
        for field, cell in cells.items()
    }
    return Mutator(api_of(minor), seeds, enums)


def own_findings(manifest, minor, variables=False):
    resource = Resource(json.loads(json.dumps(manifest)))
    outcomes = _checker(minor).check_all([(resource, variables)])[resource]
    return [outcome for outcome in outcomes if isinstance(outcome, Finding)]


def refusal(server, manifest):
    """The server's reason; empty if it accepts, and None if its answer holds only for itself."""
    spec = manifest.get("spec")
    if manifest["kind"] == "Pod" and isinstance(spec, dict):
        accounts = [spec.get("serviceAccountName"), spec.get("serviceAccount")]
        if all(account in (None, "") for account in accounts):
            # Validation relies on this default, which ServiceAccount admission would set.
            manifest = {**manifest, "spec": {**spec, "serviceAccountName": "default"}}
    try:
        reply = server.dry_run(manifest)
    except ConnectionError:  # A few inputs make its validation panic.
        server.disconnect()
        return None
    if reply.ok:
        return ""
    is_verdict = reply.status in (400, 422) and not re.search(_OF_THIS_CLUSTER, reply.message)
    return reply.message if is_verdict else None


def compare(server, manifest, minor):
    """`(outcome, reason)`, where the outcome is accepted, refused, skipped, missed or false."""
    theirs, findings = refusal(server, manifest), own_findings(manifest, minor)
    errors = [finding for finding in findings if finding.severity == "error"]
    if crashes := [error for error in errors if error.rule == "input/internal-error"]:
        return "false", crashes[0].message
    # While its gate is off, an image volume is dropped with all that is wrong in it.
    if theirs is None or any("ImageVolume" in finding.message for finding in findings):
        return "skipped", ""
    if errors:
        return ("refused", theirs) if theirs else ("false", errors[0].message)
    # With the gate on, the server would have accepted it.
    if theirs and any(finding.rule == "api/feature-gate" for finding in findings):
        return "skipped", theirs
    return ("missed", theirs) if theirs else ("accepted", "")
