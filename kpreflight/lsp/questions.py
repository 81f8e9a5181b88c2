"""What the editor's features need to know about one open file."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from kpreflight.errors import UsageError
from kpreflight.kube.resource import Resource
from kpreflight.lsp.analyst import Analyst
from kpreflight.lsp.buffer import Buffer
from kpreflight.lsp.fields import FieldSchema, schema_at
from kpreflight.lsp.session import Session
from kpreflight.schema.builtin import Api, api_of
from kpreflight.schema.versions import parse_version
from kpreflight.source.paths import FieldPath

P = ParamSpec("P")
T = TypeVar("T")


class Questions:
    def __init__(self, session: Session, buffer: Buffer) -> None:
        self._session, self._buffer = session, buffer
        self._custom: dict[tuple[str, str], Any] = {}

    @property
    def api(self) -> Api:
        context = self._buffer.context
        return api_of(context.settings.minor if context else parse_version(None))

    async def ask(
        self, method: Callable[Concatenate[Analyst, str, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T | None:
        """Put a question to the project's last analysis. None if that could not run."""
        if not self._buffer.project:
            await self._session.settled()
        try:
            return await self._session.ask(method, self._buffer.project, *args, **kwargs)
        except UsageError:
            return None

    async def schema(self, resource: Resource, path: FieldPath) -> FieldSchema:
        key = resource.api_version, resource.kind
        if key not in self.api.kinds and key not in self._custom and all(key):
            self._custom[key] = await self.ask(Analyst.custom_schema, self._buffer.path, key)
        return schema_at(self.api, resource, self._custom.get(key), path)
