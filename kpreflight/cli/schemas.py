"""`kpreflight schemas import` and `kpreflight schemas fetch`"""

from __future__ import annotations

import argparse
import os
from typing import Any

from kpreflight.cache import Cache
from kpreflight.cli.options import add_input_arguments, inputs_from, settings_from
from kpreflight.engine.custom_resources import custom_resources
from kpreflight.engine.loader import Loader
from kpreflight.engine.run import survey
from kpreflight.engine.schema_finder import SchemaFinder
from kpreflight.errors import UsageError
from kpreflight.report.terminal import printable
from kpreflight.schema.custom.locations import CATALOG_LAYOUT, Kind, expand
from kpreflight.schema.custom.places import crd_documents
from kpreflight.schema.custom.remote import imported_key
from kpreflight.schema.custom.schema_files import crd_specs, stored_form
from kpreflight.source.files import Files, display_path
from kpreflight.source.paths import dig
from kpreflight.user_files import save, value_of
from kpreflight.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    importing = actions.add_parser("import", help="keep the schemas of `kubectl get crd -o yaml`")
    importing.add_argument(
        "paths", nargs="+", metavar="PATH", help="CRD files, folders, or - for standard input"
    )
    fetching = actions.add_parser("fetch", help="download the schemas that the manifests lack")
    add_input_arguments(fetching)
    for action in (importing, fetching):
        action.add_argument(
            "--into", metavar="FOLDER", help="a folder to commit; default: the cache"
        )


def run(arguments: argparse.Namespace) -> int:
    return _import(arguments) if arguments.action == "import" else _fetch(arguments)


def _report(verb: str, count: int, folder: str | None) -> None:
    print(f"{verb} {counted(count, 'schema')} into {printable(folder or 'the cache')}")
    if folder and count:
        print("name that folder with --schema-location, or in `schema-locations`")


def _import(arguments: argparse.Namespace) -> int:
    stored: dict[Kind, bytes] = {}
    for path, spec in _crds_in(*inputs_from(arguments)):
        kind = Kind(spec.get("group") or "", "any", dig(spec, "names", "kind") or "")
        if not kind.is_well_formed or type(spec.get("versions")) is not list:
            raise UsageError(f"{display_path(path)}: a CRD lacks its group, kind or versions")
        stored[kind] = stored_form(spec)
    if not stored:
        raise UsageError("found no CustomResourceDefinition to import")
    cache = Cache("schemas")
    for kind, content in stored.items():
        if arguments.into:
            save(os.path.join(arguments.into, kind.stored_name), content)
            continue
        cache.put(imported_key(kind), content)
        if cache.get(imported_key(kind)) != content:
            raise UsageError("cannot write to the cache; name a folder with --into")
    _report("imported", len(stored), arguments.into)
    return 0


def _crds_in(places: list[str], files: Files) -> list[tuple[str, dict[str, Any]]]:
    return [
        (text.path, spec)
        for place in places
        for document, text in crd_documents(place, files)
        for spec in crd_specs(value_of(document, text))
    ]


def _fetch(arguments: argparse.Namespace) -> int:
    settings, folder = settings_from(arguments), arguments.into
    if not settings.cache and not folder:
        raise UsageError("with --no-cache, name a folder with --into")
    paths, files = inputs_from(arguments)
    world, _ = survey(paths, Loader(settings, files))
    # What an earlier run put in the folder is fetched again.
    own = folder and os.path.abspath(folder)
    others = tuple(place for place in settings.schema_locations if place != own)
    # Online only from here on, so remote bases and charts still need --online.
    world.settings = settings._replace(online=True, schema_locations=others)
    finder = SchemaFinder(world, files)
    found = finder.find_all(custom_resources(world))
    urls = {Kind.of(resource): each.url for resource, each in found.items() if each.url}
    if folder:
        for kind, url in urls.items():
            name = expand(CATALOG_LAYOUT, kind, settings.minor)
            save(os.path.join(folder, name), finder.remote.body(url) or b"")
    _report("fetched", len(urls), folder)
    lacking = {Kind.of(resource) for resource, each in found.items() if not each.definitions}
    lacking -= urls.keys()
    for kind in sorted(lacking):
        print(printable(f"no schema for {kind.group}/{kind.version} {kind.kind}"))
    if reasons := sorted(set(finder.remote.failures.values())):
        raise UsageError(f"some schemas could not be fetched: {'; '.join(reasons)}")
    if lacking:
        print("get those from a cluster: kubectl get crd -o yaml | kpreflight schemas import -")
    return 0
