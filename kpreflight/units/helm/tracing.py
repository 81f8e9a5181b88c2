"""Tells which template line, and which value, made a field of a release."""

from __future__ import annotations

import re
from functools import cached_property

from kpreflight.source.documents import Document
from kpreflight.source.files import decode
from kpreflight.source.paths import FieldPath, dig
from kpreflight.source.texts import Excerpt, Text, Texts
from kpreflight.units.data import kind_and_name
from kpreflight.units.entry import Entry, line_excerpt
from kpreflight.units.helm.job import Job
from kpreflight.units.helm.marks import Mark, Marks
from kpreflight.units.helm.output import Twins, template_at
from kpreflight.units.helm.values_tracing import ValuesTracer
from kpreflight.units.stream import Located, Written


class Tracer:
    """The real render is judged. A second one, with marks, only tells lines."""

    def __init__(self, job: Job, entry: Entry, output: Text) -> None:
        self._job, self._entry, self._output = job, entry, output
        self._marks = Marks(job.files)
        self._values = ValuesTracer(job)

    def locate(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        name, subcharts = self._job.file_named(template_at(self._output.content, document.start))
        file = self._job.editable(name)
        if file and (written := _as_written(texts, file, document, path)):
            return Located(written.excerpt(on_key))
        mark, rest = self._mark(document, path)
        value = dig(document.read(), *path)
        lines = self._lines(mark, rest) if mark else ""
        values = self._values.behind(texts, subcharts, lines, path, rest, value, on_key)
        related = tuple((excerpt, "the value is set here") for excerpt in values)
        if mark and (marked := self._job.editable(mark.template)):
            key = path[len(path) - len(rest) - 1] if len(rest) < len(path) else None
            wants_value = not (rest or on_key or isinstance(value, dict | list))
            line = line_excerpt(texts, marked, mark.line)
            return Located(_narrowed(texts, line, key, wants_value), related)
        if file:
            return Located(line_excerpt(texts, file, 1), related)
        return Located(values[0] if values else self._entry.excerpt(texts))

    def locate_text(self, texts: Texts, document: Document, offset: int) -> Excerpt:
        """By counting lines, since a repeated key has no path of its own."""
        if twin := self._marked.of(document):
            wanted = document.text.count("\n", 0, offset)
            lines = re.finditer(r"(?m)^(?! *#@\d+:\d+\r?$).*", twin.text)
            line = next((each for n, each in enumerate(lines) if n == wanted), None)
            mark = line and self._marks.before(twin.text, line.end())
            if mark and (file := self._job.editable(mark.template)):
                return line_excerpt(texts, file, mark.line)
        return self.locate(texts, document, (), False).excerpt

    def _mark(self, document: Document, path: FieldPath) -> tuple[Mark | None, FieldPath]:
        """The deepest step of the path that a template spells out, and the steps after it."""
        twin = self._marked.of(document)
        if twin is None:
            return None, path
        trail = twin.spans.trail(path or ("kind",))
        for depth in range(len(trail) - 1, 0, -1):
            key, value = trail[depth]
            mark = self._marks.before(twin.text, (key or value).start)
            if mark and mark.is_exact:
                return mark, path[depth:]
        return None, path

    def _lines(self, mark: Mark, rest: FieldPath) -> str:
        """The template text that makes the marked field, with a `with` just above it."""
        lines = decode(self._job.files[mark.template]).split("\n")
        above = [line for line in lines[max(mark.line - 2, 0) : mark.line - 1] if "with " in line]
        own = lines[mark.line - 1 : mark.line]
        for line in lines[mark.line :] if rest or own[0].rstrip().endswith(":") else ():
            if not line.lstrip().startswith("{{"):
                break
            own.append(line)
        return "\n".join([*own, *above])

    @cached_property
    def _marked(self) -> Twins:
        outputs = (self._job.render(self._marks.marked(helpers)) for helpers in (True, False))
        return Twins(self._output, next((o.text for o in outputs if o.error is None), ""))


def _as_written(texts: Texts, file: str, document: Document, path: FieldPath) -> Written | None:
    """A file that helm printed as it is, such as those in `crds/`."""
    if "{{" in texts[file].content and "/templates/" in file.replace("\\", "/"):
        return None
    wanted = kind_and_name(document.read())
    same = (each for each in texts[file].documents if kind_and_name(each.read()) == wanted)
    return next((Written(file, each, path) for each in same), None)


def _narrowed(texts: Texts, line: Excerpt, key: str | int | None, wants_value: bool) -> Excerpt:
    source = texts[line.path].content[line.start : line.end]
    found = re.match(rf"""(?:- +)*(["']?{re.escape(str(key))}["']?): *(.*)""", source)
    if found is None:
        return line
    start, end = found.span(2 if wants_value and found[2] else 1)
    return Excerpt(line.path, line.start + start, line.start + end)
