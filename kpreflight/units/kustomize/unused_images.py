"""`ref/unused-image-override`: an `images:` entry that matches nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import INFO, WARNING, Finding
from kpreflight.source.paths import dig
from kpreflight.units.data import text_at
from kpreflight.units.kustomize.model import MEMBERS
from kpreflight.units.kustomize.staging import Staged
from kpreflight.wording import closest, quoted

RULE = "ref/unused-image-override"
_IMAGE_KEY = rb"""image["']?:(?:[\s"'>|&-]|\\n)+(\w+ )?\Z"""
_WORD_START = rb"(?<![\w./-])\Z|\\n\Z"
_LONGEST_LEAD = 120
_IMAGE = r"""image["']?:\s+["']?([^\s"',}]+)"""


def image_name(reference: str) -> str:
    """Without tag and digest, which is what kustomize compares."""
    return re.sub(r":[^/]*$", "", reference.partition("@")[0])


def unused_images(root: Staged, output: str) -> Iterator[Finding]:
    workspace = root.source.workspace
    for staged in root.family():
        source = staged.source
        # A component's entries reach the objects of whatever uses it.
        if staged.has_gaps or source.is_component or workspace.remotes.copy_holding(source.folder):
            continue
        renamed: set[str] = set()
        for path, item in source.items("images"):
            name = text_at(item, "name")
            is_pattern = bool(re.search(r"[*+?$({\[|\\]", name))
            if name and not is_pattern and name not in renamed and not _offers(staged, name):
                where = source.entry(*path, "name").excerpt(workspace.texts)
                meant = _meant(name, root, output)
                yield Finding(
                    where,
                    f"no image is named {quoted(name)}, so this entry changes nothing",
                    help=f"did you mean {quoted(meant)}?" if meant else "remove the entry",
                    rule=RULE,
                    severity=WARNING if meant else INFO,
                )
            renamed.add(text_at(item, "newName"))


def _offers(staged: Staged, name: str) -> bool:
    """Whether the image may be there when the kustomization's own entries are applied."""
    has_own_fields = any(each.source.data.get("configurations") for each in staged.family())
    listed = () if has_own_fields else staged.files_under(MEMBERS)
    own = repr({**staged.source.data, "images": None}).encode(errors="replace")
    for file, content in {**staged.files, staged.source.file: own}.items():
        # A patch may set an image without naming the field.
        lead = _IMAGE_KEY if file in listed else _WORD_START
        if _mentions(content, name.encode(errors="replace"), lead):
            return True
    for member in staged.members.values():
        if isinstance(member, Staged):
            entries = [item for _, item in member.source.items("images")]
            if any(image_name(text_at(item, "newName")) == name for item in entries):
                return True
            is_renamed = any(dig(item, "name") == name and dig(item, "newName") for item in entries)
            if not is_renamed and _offers(member, name):
                return True
    return False


def _mentions(content: bytes, name: bytes, lead: bytes) -> bool:
    """A pattern for each name would cost more to compile than to use."""
    start = content.find(name)
    while start >= 0:
        end = start + len(name)
        is_whole = not re.match(rb"[\w./-]", content[end : end + 1])
        if is_whole and re.search(lead, content[max(start - _LONGEST_LEAD, 0) : start]):
            return True
        start = content.find(name, end)
    return False


def _meant(name: str, root: Staged, output: str) -> str | None:
    """An image of the build that the entry was probably for, and that nothing here overrides."""
    entries = [item for each in root.family() for _, item in each.source.items("images")]
    for item in entries:
        if dig(item, "name") == name and (new := text_at(item, "newName")) and f" {new}" in output:
            return new if new != name else None
    own = (item for _, item in root.source.items("images"))
    overridden = {text_at(item, "newName") or text_at(item, "name") for item in own}
    images = sorted({image_name(found) for found in re.findall(_IMAGE, output)} - overridden)
    last = name.rpartition("/")[2]
    namesake = next((image for image in images if image.rpartition("/")[2] == last), None)
    return namesake or closest(name, images, 0.93)
