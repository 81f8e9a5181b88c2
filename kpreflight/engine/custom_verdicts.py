"""Judges custom resources against the schemas that were found for them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from kpreflight.engine.pool import map_in_workers
from kpreflight.engine.running import crash
from kpreflight.engine.schema_finder import Found, SchemaFinder
from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, NotChecked, Outcome
from kpreflight.kube.resource import Resource
from kpreflight.kube.unknowns import has_variable, is_encrypted, paths_where
from kpreflight.kube.world import World
from kpreflight.schema.custom.refusals import path_of
from kpreflight.schema.plain_data import dig
from kpreflight.source.documents import Document
from kpreflight.source.files import Files
from kpreflight.source.problems import TOO_DEEP
from kpreflight.wording import quoted

_MANY = 300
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
    minor = world.settings.minor
    for resource in _suspects({r: f for r, f in found.items() if f.definitions}, world):
        verdict = judge(resource, found[resource], minor)
        if any(isinstance(each, Finding) and each.rule == "schema/type" for each in verdict):
            with suppress(OSError):  # Again, to quote the value as it was typed.
                text = resource.stream.text or files.read(resource.stream.path)
                resource.document = Document(text[resource.start : resource.end])
                verdict = judge(resource, found[resource], minor)
                resource.document = None
        outcomes += verdict
    _drop_repeats(earlier, outcomes)
    return outcomes


def _suspects(found: dict[Resource, Found], world: World) -> list[Resource]:
    """The objects that may have outcomes. With many, workers first sort out the sound ones."""
    settings = world.settings
    if len(found) < _MANY:
        return list(found)
    work = partial(_is_sound, list(found.items()), settings.minor)
    sound = map_in_workers(work, range(len(found)), settings.jobs)
    return [resource for resource, is_sound in zip(found, sound, strict=True) if not is_sound]


def _is_sound(jobs: Sequence[tuple[Resource, Found]], minor: int, index: int) -> bool:
    return not judge(*jobs[index], minor)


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
    agreed = [{(f.rule, path_of(f)) for f in each if isinstance(f, Finding)} for each in others]
    for finding in first:
        if isinstance(finding, Finding):
            path = path_of(finding)
            if all((finding.rule, path) in verdict for verdict in agreed):
                finding.where = Field(resource, path)
                for label in finding.related:
                    label.where = Field(resource, path_of(label))
                finding.severity = ERROR if found.is_certain else WARNING
                outcomes.append(finding)
    return outcomes


def _as_sent(resource: Resource) -> Resource:
    """The object before its embedded pod was decoded, with the name that it would be given."""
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
    ours = [each for each in outcomes if isinstance(each, Finding)]
    if not ours:
        return
    refused = {each.where for each in ours if each.severity == ERROR}
    undecodable = {each.where for each in ours if each.rule in _DECODING} & refused
    earlier[:] = [
        each
        for each in earlier
        if not isinstance(each, Finding)
        or each.where not in (refused if _is_about_validity(each) else undecodable)
    ]
    taken = {f.where for f in earlier if isinstance(f, Finding) and _is_about_validity(f)}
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
