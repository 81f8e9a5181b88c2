"""`kpreflight lock`"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator

from kpreflight.cli.options import add_input_arguments, inputs_from, settings_from
from kpreflight.engine.image_facts import lock_path
from kpreflight.engine.loader import Loader
from kpreflight.engine.run import survey
from kpreflight.images.facts import ImageFacts
from kpreflight.images.inventory import Inventory
from kpreflight.images.lock import Lock, lock_text
from kpreflight.kube.world import World
from kpreflight.settings import Settings
from kpreflight.source.files import display_path
from kpreflight.units.assembly import Assembly
from kpreflight.user_files import save
from kpreflight.wording import counted, listed

Images = dict[str, ImageFacts]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    about = "write nothing; fail if an image has no entry or a tag has moved"
    parser.add_argument("--check", action="store_true", help=about)


def run(arguments: argparse.Namespace) -> int:
    """Exits with 2 if a registry gave no answer, else with 1 if something needs attention."""
    settings = settings_from(arguments)
    paths, files = inputs_from(arguments)
    path = lock_path(settings)
    lock = Lock(path, files)
    old = {image: facts for image in lock.entries if (facts := lock.get(image))}
    world, assembly = survey(paths, Loader(settings, files))
    fresh, failures = _look_up(Inventory(world, files), settings)
    unread = _unread(world, assembly)

    changes = list(_changes(old, fresh))
    missing = [_missing(image, facts) for image, facts in fresh.items() if facts.missing]
    if arguments.check:
        verdict = "is out of date" if changes else f"agrees on {counted(len(fresh), 'image')}"
    else:
        # Only a run that read everything knows that nothing uses an entry.
        is_whole = list(map(os.path.abspath, paths)) == [settings.root] and not arguments.exclude
        unused = old.keys() - fresh.keys() - failures.keys() if is_whole and not unread else set()
        changes += [f"removed  {image}" for image in sorted(unused)]
        kept = {image: facts for image, facts in (old | fresh).items() if image not in unused}
        save(path, lock_text(kept).encode())
        verdict = f"holds {counted(len(kept), 'image')}"
    print(*changes, *missing, f"{display_path(path)} {verdict}", sep="\n")

    if unread:
        print(f"kpreflight: not read in full: {listed(map(display_path, unread))}", file=sys.stderr)
    for image, reason in sorted(failures.items()):
        note = "; its entry stays" if image in old else ""
        print(f"kpreflight: {image} was not checked: {reason}{note}", file=sys.stderr)
    if failures:
        return 2
    return 1 if missing or (arguments.check and changes) else 0


def _look_up(inventory: Inventory, settings: Settings) -> tuple[Images, dict[str, str]]:
    """The facts of the images, and for each of the others why there are none."""
    from kpreflight.images.lookup import look_up

    facts, failures = {}, {}
    # The lock's entries cannot vouch for themselves, so only the cache spares requests here.
    for reference, answer in look_up(inventory.to_ask, (), settings.cache).items():
        if isinstance(answer, ImageFacts):
            facts[str(reference)] = answer
        else:
            failures[str(reference)] = str(answer)
    return facts, failures


def _unread(world: World, assembly: Assembly) -> list[str]:
    units = [unit.root for unit in world.units if not unit.complete]
    files = [each.stream.path for each in assembly.loaded if each.problems and not each.resources]
    return units + files


def _changes(old: Images, fresh: Images) -> Iterator[str]:
    for image, facts in fresh.items():
        before = old.get(image)
        if facts.missing:
            continue
        if before is None or before.missing:
            yield f"new      {image}"
        elif before.digest != facts.digest:
            yield f"moved    {image} to {facts.digest}"
        elif before._replace(source=facts.source) != facts:
            yield f"changed  {image}"


def _missing(image: str, facts: ImageFacts) -> str:
    nearest = f" (nearest: {listed(facts.similar_tags)})" if facts.similar_tags else ""
    return f"missing  {image}{nearest}"
