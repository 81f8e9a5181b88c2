"""Judges custom resources against the schemas that were found for them."""

from __future__ import annotations

import marshal
from collections.abc import Hashable, Sequence
from functools import partial

from kpreflight.engine.pool import map_in_workers
from kpreflight.engine.running import crash
from kpreflight.engine.schema_finder import Found, SchemaFinder
from kpreflight.findings import (
    ERROR,
    WARNING,
    Edit,
    Field,
    Finding,
    Fix,
    NotChecked,
    Outcome,
    findings_in,
)
from kpreflight.kube.resource import Resource
from kpreflight.kube.unknowns import has_variable, is_encrypted, paths_where
from kpreflight.kube.world import World
from kpreflight.schema.custom.refusals import path_of
from kpreflight.settings import Settings
from kpreflight.source.documents import Document
from kpreflight.source.files import Files
from kpreflight.source.paths import dig
from kpreflight.source.problems import TOO_DEEP
from kpreflight.source.texts import Texts
from kpreflight.wording import quoted

_DECODING = ("schema/type", "schema/unknown-field")
_HOW_TO_GET = "run `kpreflight schemas fetch`, or name their CRDs with --schema-location"
_HOW_TO_IMPORT = "run `kubectl get crd -o yaml | kpreflight schemas import -`"


def judge_all(
    resources: list[Resource], world: World, files: Files, earlier: list[Outcome]
) -> list[Outcome]:
    finder = SchemaFinder(world, files, earlier)
    found = finder.find_all(resources)
    outcomes = _without_schema([r for r in found if not found[r].definitions], finder, world)
    world.kinds_with_schema = {r.gk for r in found if found[r].definitions}
    texts = Texts(files)
    judged = {resource: each for resource, each in found.items() if each.definitions}
    for resource in _suspects(judged, world.settings):
        outcomes += _verdict(resource, found[resource], world.settings.minor, texts)
    _drop_repeats(earlier, outcomes)
    return outcomes


def _suspects(found: dict[Resource, Found], settings: Settings) -> list[Resource]:
    """The objects that have outcomes. The copies of one that overlays print are judged once."""
    keys = {resource: (*_content(resource), each) for resource, each in found.items()}
    jobs = {key: (resource, found[resource]) for resource, key in keys.items()}
    work = partial(_is_sound, list(jobs.values()), settings.minor)
    sound = dict(zip(jobs, map_in_workers(work, range(len(jobs)), settings.jobs), strict=True))
    return [resource for resource, key in keys.items() if not sound[key]]


def _content(resource: Resource) -> tuple[Hashable, ...]:
    return resource.fingerprint, marshal.dumps(resource.as_written), resource.unknown


def _is_sound(jobs: Sequence[tuple[Resource, Found]], minor: int, index: int) -> bool:
    return not judge(*jobs[index], minor)


def _verdict(resource: Resource, found: Found, minor: int, texts: Texts) -> list[Outcome]:
    """With its document, so that a message can quote a value as it was typed."""
    stream, start, end = resource.stream, resource.start, resource.end
    if stream.text is None:
        resource.document = texts[stream.path].document(start, end)
    else:
        resource.document = Document(stream.text[start:end])
    verdict = judge(resource, found, minor)
    resource.document = None
    return verdict


def judge(resource: Resource, found: Found, minor: int) -> list[Outcome]:
    """What holds of one object under every definition. It needs no world."""
    subject = _as_sent(resource)
    try:
        first, *others = (definition.check(subject, minor) for definition in found.definitions)
    except RecursionError:
        return [Finding(Field(resource, ("kind",)), TOO_DEEP, rule="yaml/limit", severity=ERROR)]
    except Exception as error:
        return [crash("the check against its CRD", resource, error)]
    notes = {each for verdict in (first, *others) for each in verdict if type(each) is NotChecked}
    outcomes: list[Outcome] = [note._replace(about=resource) for note in notes]
    agreed = [{(f.rule, path_of(f)) for f in findings_in(verdict)} for verdict in others]
    for finding in findings_in(first):
        if all((finding.rule, path_of(finding)) in verdict for verdict in agreed):
            finding.where = Field(resource, path_of(finding))
            for label in finding.related:
                label.where = Field(resource, path_of(label))
            finding.severity = ERROR if found.is_certain else WARNING
            outcomes.append(finding)
    return outcomes


def _as_sent(resource: Resource) -> Resource:
    """The object before its embedded pod was decoded. A name yet to be generated is unknown."""
    is_unnamed = not resource.name
    if resource.as_written is None and not is_unnamed:
        return resource
    sent = Resource(resource.as_written or resource.data, resource.prefix)
    sent.document = resource.document

    def is_open(text: str) -> bool:
        return has_variable(text) or is_encrypted(text)

    sent.mark_unknown(
        path
        for path in resource.unknown
        if path[0] == "metadata" or any(paths_where(is_open, dig(sent.data, *path), path))
    )
    if is_unnamed:
        sent.mark_unknown([("metadata", "name")])
    return sent


def _drop_repeats(earlier: list[Outcome], outcomes: list[Outcome]) -> None:
    """One finding for each field: the server's refusal, else what another rule says of it."""
    ours = findings_in(outcomes)
    if not ours:
        return
    refused = {each.where for each in ours if each.severity == ERROR}
    undecodable = {each.where for each in ours if each.rule in _DECODING} & refused

    def is_replaced(other: Finding) -> bool:
        return other.where in (refused if _is_about_validity(other) else undecodable)

    earlier[:] = [f for f in earlier if not isinstance(f, Finding) or not is_replaced(f)]
    taken = {f.where for f in findings_in(earlier) if _is_about_validity(f)}
    outcomes[:] = [f for f in outcomes if not isinstance(f, Finding) or f.where not in taken]


def _is_about_validity(finding: Finding) -> bool:
    return str(finding.rule).startswith(("schema/", "api/"))


def _without_schema(resources: list[Resource], finder: SchemaFinder, world: World) -> list[Outcome]:
    if not resources:
        return []
    advice = _HOW_TO_IMPORT if world.settings.online else _HOW_TO_GET
    if failure := next(iter(finder.remote.failures.values()), None):
        advice = f"a schema could not be fetched: {failure}"
    spellings = {gk.lower(): gk.partition("/")[2] for gk in finder.inputs.by_kind}
    outcomes: list[Outcome] = []
    for resource in resources:
        meant = spellings.get(resource.gk.lower(), resource.kind)
        if meant == resource.kind:
            outcomes.append(
                NotChecked("without a schema", resource.gk, help=advice, about=resource)
            )
            continue
        node = resource.at("kind")
        message = f"the CRD spells the kind {quoted(meant)}, not {quoted(resource.kind)}"
        fix = Fix.safe(f"write {quoted(meant)}", Edit.set(node, meant))
        outcomes.append(Finding(node, message, fix=fix, rule="schema/unknown-kind", severity=ERROR))
    return outcomes
