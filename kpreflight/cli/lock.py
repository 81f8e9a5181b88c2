"""`kpreflight lock`"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator, Mapping

from kpreflight.cli.options import add_input_arguments, inputs_from, settings_from
from kpreflight.engine.image_facts import lock_path
from kpreflight.engine.loader import Loader
from kpreflight.engine.run import survey
from kpreflight.images.facts import ImageFacts
from kpreflight.images.inventory import Inventory
from kpreflight.images.lock import Lock, lock_text
from kpreflight.source.files import display_path
from kpreflight.user_files import save
from kpreflight.wording import counted, listed

Images = Mapping[str, ImageFacts]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    about = "write nothing; fail if an image has no entry or a tag has moved"
    parser.add_argument("--check", action="store_true", help=about)


def run(arguments: argparse.Namespace) -> int:
    """Exits with 2 if a registry gave no answer, else with 1 if something needs attention."""
    from kpreflight.images.lookup import look_up

    settings = settings_from(arguments)
    paths, files = inputs_from(arguments)
    path = lock_path(settings)
    lock = Lock(path, files)
    old = {image: facts for image in lock.entries if (facts := lock.get(image))}
    world, assembly = survey(paths, Loader(settings, files))
    # The entries cannot vouch for themselves, so only the cache spares requests here.
    found = look_up(Inventory(world, files).to_ask, (), settings.cache)
    answers = {str(reference): answer for reference, answer in found.items()}
    fresh = {image: each for image, each in answers.items() if isinstance(each, ImageFacts)}

    changes = list(_changes(old, fresh))
    missing = [_missing(image, facts) for image, facts in fresh.items() if facts.missing]
    unread = [unit.root for unit in world.units if not unit.complete]
    unread += [each.stream.path for each in assembly.loaded if each.problems and not each.resources]
    if arguments.check:
        verdict = "is out of date" if changes else f"agrees on {counted(len(fresh), 'image')}"
    else:
        # Only a run that read everything knows that nothing uses an entry.
        is_whole = list(map(os.path.abspath, paths)) == [settings.root] and not arguments.exclude
        unused = sorted(old.keys() - answers.keys()) if is_whole and not unread else []
        changes += [f"removed  {image}" for image in unused]
        kept = {image: facts for image, facts in (old | fresh).items() if image not in unused}
        save(path, lock_text(kept).encode())
        verdict = f"holds {counted(len(kept), 'image')}"
    print(*changes, *missing, f"{display_path(path)} {verdict}", sep="\n")

    if unread:
        print(f"kpreflight: not read in full: {listed(map(display_path, unread))}", file=sys.stderr)
    for image in sorted(answers.keys() - fresh.keys()):
        kept_note = "; its entry stays" * (image in old)
        print(f"kpreflight: {image} was not checked: {answers[image]}{kept_note}", file=sys.stderr)
    return 2 if len(fresh) < len(answers) else int(bool(missing or (arguments.check and changes)))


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
