"""The `args` family."""

from kpreflight.kube.pods import CONTAINER, POD_HOLDERS

LOAD_FOR = {
    "command_lines": (*CONTAINER, "core.ExecAction"),
    "context": POD_HOLDERS,
    "imported": ("core/ConfigMap",),
}
