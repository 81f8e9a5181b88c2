"""The images of a run: those that a registry has to describe, and those that a Dockerfile does."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kpreflight.errors import UsageError
from kpreflight.images.facts import ImageFacts
from kpreflight.images.reference import Reference, reference_or_none
from kpreflight.images.uses import IMAGE_USERS, image_uses
from kpreflight.kube.world import World
from kpreflight.source.files import Files, display_path

if TYPE_CHECKING:
    from kpreflight.images.dockerfile import Stage


class Inventory:
    def __init__(self, world: World, files: Files) -> None:
        dockerfiles = {_key(name): path for name, path in world.settings.dockerfiles.items()}
        self._pulled: dict[str, Reference] = {}  # By the text as written.
        self._built: dict[str, str] = {}
        for resource in world.of_kind(*IMAGE_USERS):
            for use in image_uses(resource):
                reference = reference_or_none(use.text)
                if dockerfiles and (path := _dockerfile(use.text, reference, dockerfiles)):
                    self._built[use.text] = path
                elif reference and use.pull_policy != "Never":
                    self._pulled[use.text] = _canonical(reference)
        self._stages = {path: _read(path, files) for path in set(self._built.values())}
        bases = {_canonical(stage.base) for stage in self._stages.values() if stage.base}
        self.to_ask = sorted(bases.union(self._pulled.values()), key=str)

    def facts(self, answers: Mapping[Reference, ImageFacts]) -> dict[str, ImageFacts]:
        """By each reference as it is written."""
        found = {text: answers[each] for text, each in self._pulled.items() if each in answers}
        for text, path in self._built.items():
            stage = self._stages[path]
            base = answers.get(_canonical(stage.base)) if stage.base else None
            found[text] = stage.facts(display_path(path), base)
        return found


def _canonical(reference: Reference) -> Reference:
    return reference._replace(tag=None if reference.digest else reference.target)


def _key(name: str) -> str:
    reference = reference_or_none(name)
    if reference is None:
        raise UsageError(f"in `dockerfiles`, {name!r} is not the name of an image")
    return str(reference) if reference.tag or reference.digest else reference.name


def _dockerfile(
    text: str, reference: Reference | None, dockerfiles: Mapping[str, str]
) -> str | None:
    if reference and str(reference) in dockerfiles:
        return dockerfiles[str(reference)]
    # The tag of an image that is yet to be built is often a variable.
    named = reference or reference_or_none(text.partition("$")[0].removesuffix(":"))
    return dockerfiles.get(named.name) if named else None


def _read(path: str, files: Files) -> Stage:
    from kpreflight.images.dockerfile import last_stage

    try:
        stage = last_stage(files.read(path)) if files.is_file(path) else None
    except OSError:
        stage = None
    if stage is None:
        raise UsageError(f"in `dockerfiles`, {display_path(path)} is not a readable Dockerfile")
    return stage
