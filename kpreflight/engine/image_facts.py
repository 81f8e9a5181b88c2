"""Gathers facts about the images that a run's objects use."""

from __future__ import annotations

import os

from kpreflight.findings import NotChecked, Outcome
from kpreflight.kube.world import World
from kpreflight.rules.selection import Selection
from kpreflight.settings import Settings
from kpreflight.source.files import Files

_FAMILIES = ("args", "image", "nonroot")


def lock_path(settings: Settings) -> str:
    return settings.lock or os.path.join(settings.root, "kpreflight.lock")


def gather_image_facts(world: World, files: Files) -> list[Outcome]:
    """Fill `world.images`. Where facts are expected, an image without any is not checked."""
    settings, path = world.settings, lock_path(world.settings)
    has_lock = bool(settings.lock) or files.is_file(path)
    has_source = has_lock or settings.online or settings.dockerfiles
    if not has_source or not any(map(Selection(settings).touches, _FAMILIES)):
        return []
    from kpreflight.images.inventory import Inventory
    from kpreflight.images.lock import Lock

    inventory, lock = Inventory(world, files), Lock(path, files)
    known = {each: facts for each in inventory.to_ask if (facts := lock.get(str(each)))}
    notes: list[Outcome] = []
    if settings.online and inventory.to_ask:
        from kpreflight.images.lookup import look_up

        for each, answer in look_up(inventory.to_ask, known.values(), settings.cache).items():
            if isinstance(answer, Exception):
                reason = f"that a registry did not confirm: {answer}"
                notes.append(NotChecked(reason, str(each), "image"))
            else:
                known[each] = answer
    elif has_lock:
        reason, advice = f"with no entry in {os.path.basename(path)}", "run `kpreflight lock`"
        absent = (each for each in inventory.to_ask if each not in known)
        notes += [NotChecked(reason, str(each), "image", advice) for each in absent]
    world.images = inventory.facts(known)
    return notes
