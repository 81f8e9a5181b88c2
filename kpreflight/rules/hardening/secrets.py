"""Credentials in the open."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Finding
from kpreflight.kube.credentials import names_credential
from kpreflight.kube.node import Node
from kpreflight.rules.registry import rule
from kpreflight.wording import quoted


@rule("hardening/secret-in-env", WARNING, "core.EnvVar")
def secret_in_env(variable: Node) -> Iterator[Finding]:
    name, value = variable.get("name", ""), variable.get("value", "")
    if not names_credential(name):
        return
    if (
        value.lower() not in ("", "true", "false")
        and not value.startswith("/")
        and "$(" not in value
    ):
        yield Finding(
            variable["name"],
            f"{quoted(name)} looks like a credential, and its value is in the manifest",
            help="read it from a Secret, with `valueFrom.secretKeyRef`",
        )
