"""Everything that a run can be told, after flags and configuration are merged."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Table = Mapping[str, Any]


class Settings(NamedTuple):
    """Paths are absolute. A field is the configuration key of the same name, with `-` for `_`."""

    root: str  # The configuration's folder if the run is within it, else the run's own.
    minor: int  # 34 for Kubernetes 1.34.

    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    severity: Mapping[str, str] = {}  # By rule or family.
    overrides: tuple[Table, ...] = ()  # paths, ignore, severity
    fail_on: str = "warning"
    fail_on_unchecked: bool = False
    baseline: str | None = None

    # A repository's own configuration cannot set these.
    online: bool = False
    cache: bool = True
    jobs: int = 0  # 0: one for each core.

    schema_locations: tuple[str, ...] = ()
    schema_catalogs: tuple[str, ...] = ()  # URL templates, asked only when online.
    custom_rules: tuple[str, ...] = ()  # Files and folders of a team's own rules.

    values: tuple[str, ...] = ()  # Values files for every chart.
    charts: tuple[Table, ...] = ()  # path, values, release, namespace, api-versions
    substituted: tuple[str, ...] = ()  # Globs of files whose `${VAR}` a pipeline fills in.

    cluster_state: tuple[str, ...] = ()
    external: tuple[str, ...] = ()  # `Kind/name` or `Kind/namespace/name`, with wildcards.
    producers: tuple[Table, ...] = ()  # Extra rows for rules/producers.toml.
    providers: tuple[Table, ...] = ()  # Extra rows for rules/providers.toml.

    lock: str | None = None  # Default: kpreflight.lock in `root`.
    dockerfiles: Mapping[str, str] = {}  # Image name to Dockerfile.
    openshift: bool = False

    canary_max_first_weight: int | None = None
    canary_require_gate: bool = False
