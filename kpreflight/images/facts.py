"""What is known about an image, whether from its registry, the lock file or a Dockerfile."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from kpreflight.images.argv import shown

_OLM_LABELS = "operators.operatorframework.io."
_BUNDLE_LABEL = f"{_OLM_LABELS}bundle.mediatype.v1"


class ImageFacts(NamedTuple):
    """None is unknown. The user, entrypoint, command and labels are those of one platform."""

    source: str  # Reads after "according to".
    digest: str | None = None
    # `repository`: the registry shows no such repository to whoever asked.
    missing: Literal["manifest", "repository"] | None = None
    similar_tags: tuple[str, ...] = ()
    artifact: str | None = None  # The media type of what is not a container image.
    platforms: tuple[str, ...] = ()  # `linux/arm64/v8`
    user: str | None = None  # Empty: the image names none, so it runs as root.
    entrypoint: tuple[str, ...] | None = None
    command: tuple[str, ...] | None = None
    labels: Mapping[str, str] = {}

    @property
    def is_bundle(self) -> bool:
        return _BUNDLE_LABEL in self.labels

    @property
    def is_catalog(self) -> bool:
        return any(label.startswith(f"{_OLM_LABELS}index.") for label in self.labels)

    @property
    def non_program(self) -> str | None:
        """What this is, if it holds nothing to run."""
        if self.artifact:
            return "a Helm chart" if "helm" in self.artifact else f"an artifact ({self.artifact})"
        return "an OLM bundle" if self.is_bundle else None

    @property
    def is_windows_only(self) -> bool:
        return bool(self.platforms) and all(p.startswith("windows/") for p in self.platforms)


def kept_labels(labels: Mapping[str, object]) -> dict[str, str]:
    """Those that tell what an image is. Others are noise in a lock file, and may be private."""
    wanted = (_OLM_LABELS, "org.opencontainers.image.version")
    return {key: str(value) for key, value in labels.items() if key.startswith(wanted)}


def describe(facts: ImageFacts) -> list[tuple[str, str]]:
    """The known facts as names and plain-text values, for a front end to lay out."""
    rows = {
        "missing": facts.missing and "the registry has no such image",
        "similar tags": ", ".join(facts.similar_tags),
        "not runnable": facts.non_program,
        "digest": facts.digest,
        "platforms": ", ".join(facts.platforms),
        "user": "root (none is set)" if facts.user == "" else facts.user,
        "entrypoint": facts.entrypoint and shown(facts.entrypoint),
        "command": facts.command and shown(facts.command),
        "labels": ", ".join(f"{key}={value}" for key, value in facts.labels.items()),
        "according to": facts.source,
    }
    return [(name, value) for name, value in rows.items() if value]
