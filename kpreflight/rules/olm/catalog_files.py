"""File-based catalogs. One fault makes `opm serve` refuse all of the catalog's packages."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Field, Finding, Label, Severity
from kpreflight.kube.names import dns_label
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.olm import BUNDLE, CHANNEL, PACKAGE
from kpreflight.rules.olm._catalog import Package, package_of
from kpreflight.rules.olm._versions import invalid_range, invalid_version
from kpreflight.rules.registry import cross_rule, rule
from kpreflight.rules.repeats import repeated
from kpreflight.wording import listed, quoted


@rule("olm/invalid-channel", ERROR, CHANNEL)
def upgrade_graph(channel: Node) -> Iterator[Finding]:
    yield from repeated((entry["name"] for entry in channel["entries"]), "entry")
    entries = {entry["name"].text: entry for entry in channel["entries"]}
    if None in entries:
        yield Finding(entries[None], "an entry needs a `name`")
        return
    for entry in entries.values():
        yield from invalid_range(entry["skipRange"])
    skipped = {name.text for entry in entries.values() for name in entry["skips"]}
    replaced = {entry["replaces"].text for entry in entries.values()}
    heads = [name for name in entries if name not in skipped and name not in replaced]
    if len(heads) > 1:
        yield Finding(
            entries[heads[-1]]["name"],
            f"the channel has {len(heads)} heads: {listed(map(quoted, heads))}",
            related=[Label(entries[heads[0]]["name"], "nothing replaces this either")],
            help="let the newest `replaces` or `skips` the others; a `skipRange` does not count",
        )
    elif heads:
        yield from _chain_faults(heads[0], entries, skipped)
    else:
        why = "every entry is replaced by another" if entries else "it has no entries"
        yield Finding(channel["entries"], f"the channel has no head: {why}", on_key=True)


def _chain_faults(
    name: str | None, entries: dict[str | None, Node], skipped: set[str | None]
) -> Iterator[Finding]:
    reached = {name}
    while name in entries:
        edge = entries[name]["replaces"]
        if (name := edge.text) in skipped:
            break
        if name in reached:
            yield Finding(edge, f"replacing {quoted(name)} closes a cycle")
            return
        reached.add(name)
    for name, entry in entries.items():
        if name not in reached and name not in skipped:
            message = (
                f"{quoted(name)} is stranded: no chain of `replaces` leads from the head to it"
            )
            yield Finding(entry["name"], message)


@rule("olm/invalid-package", ERROR, BUNDLE)
def bundle_identity(bundle: Node) -> Iterator[Finding]:
    if "name" not in bundle:
        return  # A template's entry, which opm fills in from the image.
    found = [each["value"] for each in bundle["properties"] if each["type"].text == "olm.package"]
    if len(found) != 1:
        message = f"a bundle needs exactly one `olm.package` property, not {len(found)}"
        yield Finding(bundle["name"], message)
        return
    if (named := found[0]["packageName"]).text != bundle["package"].text:
        message = f"`packageName` must be the bundle's package, {quoted(bundle.get('package', ''))}"
        yield Finding(named, message)
    yield from invalid_version(found[0]["version"])


@cross_rule("olm/invalid-package", ERROR, PACKAGE)
def package_is_whole(definition: Resource, scope: Scope) -> Iterator[Finding]:
    package, default = package_of(definition, scope), definition.root["defaultChannel"]
    if problem := dns_label(definition.name):
        yield Finding(definition.root["name"], f"the package's name {problem}")
    channels = sorted({channel.name for channel in package.members[CHANNEL]})
    if not default.text:
        yield Finding(default, "a package needs a `defaultChannel`")
    elif channels and default.text not in channels:
        yield Finding(
            default,
            f"the package has no channel {quoted(default.text)}",
            help=f"it has {listed(map(quoted, channels))}",
            severity=_severity(package, CHANNEL),
        )
    for gk, what in ((CHANNEL, "channel"), (BUNDLE, "bundle")):
        yield from repeated((member.root["name"] for member in package.members[gk]), what)
    yield from _unmatched(package)


def _unmatched(package: Package) -> Iterator[Finding]:
    bundles = {bundle.name: bundle for bundle in package.members[BUNDLE]}
    entries = [e["name"] for channel in package.members[CHANNEL] for e in channel.root["entries"]]
    if not bundles or not entries or "" in bundles:
        return
    for entry in entries:
        if entry.text and entry.text not in bundles:
            message = f"the package has no bundle {quoted(entry.text)}"
            yield Finding(entry, message, severity=_severity(package, BUNDLE))
    for name in bundles.keys() - {entry.text for entry in entries}:
        message = f"bundle {quoted(name)} is in no channel"
        yield Finding(
            Field(bundles[name], ("name",)), message, severity=_severity(package, CHANNEL)
        )


def _severity(package: Package, gk: str) -> Severity:
    """Of a package that is spread over files, some may not be among the inputs."""
    is_one_file = all(each.stream is package.definition.stream for each in package.members[gk])
    return ERROR if is_one_file else WARNING
