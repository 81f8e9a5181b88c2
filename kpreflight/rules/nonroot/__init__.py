"""The `nonroot` family."""

from kpreflight.kube.pods import POD, POD_HOLDERS

LOAD_FOR = {"users": (POD, *POD_HOLDERS), "pod_security": ("core/Namespace", *POD_HOLDERS)}
