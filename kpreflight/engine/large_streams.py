"""Checks renders and large files: by document, and each distinct document once.

Ten overlays print much the same documents, and print them again tomorrow.
"""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Callable

from kpreflight.engine.pool import map_in_workers
from kpreflight.engine.reading import Checked, Job, Result, combine, pieces, text_of
from kpreflight.settings import Settings
from kpreflight.source.documents import Document

Check = Callable[[tuple[Document, Job]], Checked]


def read_by_document(jobs: list[Job], check: Check, settings: Settings) -> list[Result]:
    texts = list(map(text_of, jobs))
    results = {i: text for i, text in enumerate(texts) if not isinstance(text, str)}
    unread = {i: text for i, text in enumerate(texts) if isinstance(text, str)}
    keys = {}
    if settings.cache and (worth := [i for i in unread if jobs[i].is_render or not jobs[i].text]):
        from kpreflight.engine.result_cache import ResultCache

        cache = ResultCache(settings)
        keys = {i: cache.key(jobs[i], unread[i]) for i in worth}
        results |= {i: result for i, key in keys.items() if (result := cache.get(key))}
    cuts = {i: pieces(text) for i, text in unread.items() if i not in results}
    work = [
        (document, job)
        for i in cuts
        for job in [jobs[i]._replace(text=None)]
        for document in cuts[i]
    ]
    checked = iter(_check_each_once(work, check, settings.jobs))
    for i, documents in cuts.items():
        results[i] = combine(jobs[i], documents, [next(checked) for _ in documents])
        if i in keys:
            cache.put(keys[i], jobs[i], results[i])
    return [results[i] for i in range(len(jobs))]


def _check_each_once(work: list[tuple[Document, Job]], check: Check, jobs: int) -> list[Checked]:
    """Each use of a document gets objects of its own."""
    keys = [(document.text, job.variables and "${" in document.text) for document, job in work]
    distinct = dict(zip(keys, work, strict=True))
    fresh = dict(zip(distinct, map_in_workers(check, [*distinct.values()], jobs), strict=True))
    packed = {key: pickle.dumps(fresh[key]) for key, uses in Counter(keys).items() if uses > 1}
    return [pickle.loads(packed[key]) if key in packed else fresh[key] for key in keys]
