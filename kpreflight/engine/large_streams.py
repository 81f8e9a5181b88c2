"""Checks renders and large files: by document, and each distinct document once.

Ten overlays print much the same documents, and print them again tomorrow.
"""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Callable, Sequence

from kpreflight.engine.pool import map_in_batches
from kpreflight.engine.reading import Checked, Job, Result, combine, pieces, text_of
from kpreflight.engine.result_cache import ResultCache
from kpreflight.kube.kinds import CRD
from kpreflight.settings import Settings
from kpreflight.source.documents import Document

Check = Callable[[Sequence[tuple[Document, Job]]], list[Checked]]
# A smaller document is checked about as fast as it is read back.
_LARGE_DOCUMENT = 5_000
_CHARACTERS_A_SECOND = 20_000_000


def read_by_document(jobs: list[Job], check: Check, settings: Settings) -> list[Result]:
    cache = ResultCache(settings)
    results: dict[int, Result] = {}
    pending: list[tuple[int, Job, str, list[Document]]] = []
    for index, job in enumerate(jobs):
        text, brief = text_of(job), job._replace(text=None)
        if not isinstance(text, str):
            results[index] = text
            continue
        key = cache.key(repr(brief), job.digest or text) if job.is_render else ""
        if key and (hit := cache.get(key)):
            results[index] = hit
        else:
            pending.append((index, brief, key, pieces(text)))
    work = [(document, job) for _, job, _, documents in pending for document in documents]
    checked = iter(_check_each_once(work, check, cache, settings.jobs))
    for index, job, key, documents in pending:
        results[index] = combine(job, documents, [next(checked) for _ in documents])
        cache.put(key, results[index])
    return [results[index] for index in range(len(jobs))]


def _check_each_once(
    work: list[tuple[Document, Job]], check: Check, cache: ResultCache, jobs: int
) -> list[Checked]:
    """Each use of a document gets objects of its own."""
    uses = [(document.text, job.variables and "${" in document.text) for document, job in work]
    distinct = dict(zip(uses, work, strict=True))
    keys = {use: cache.key(*map(str, use)) for use in distinct if _is_large_crd(use[0])}
    done = {use: hit for use, key in keys.items() if (hit := cache.get(key))}
    todo = [use for use in distinct if use not in done]
    seconds = sum(len(text) for text, _ in todo) / _CHARACTERS_A_SECOND
    checked = map_in_batches(check, [distinct[use] for use in todo], jobs, seconds=seconds)
    done.update(zip(todo, checked, strict=True))
    for use in keys.keys() & todo:
        if all(resource.gk == CRD for resource in done[use].resources):
            cache.put(keys[use], done[use])
    packed = {use: pickle.dumps(done[use]) for use, count in Counter(uses).items() if count > 1}
    return [pickle.loads(packed[use]) if use in packed else done[use] for use in uses]


def _is_large_crd(text: str) -> bool:
    return len(text) > _LARGE_DOCUMENT and "\nkind: CustomResourceDefinition" in text
