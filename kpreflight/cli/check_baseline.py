"""`kpreflight check --update-baseline` and `--prune-baseline`"""

from __future__ import annotations

import os
import sys
from collections import Counter

from kpreflight.config.load import BASELINE_NAME
from kpreflight.engine.baseline import entry_of, write_baseline
from kpreflight.engine.results import BaselineUse, Report
from kpreflight.engine.run import run
from kpreflight.settings import Settings
from kpreflight.source.files import Files, display_path
from kpreflight.wording import counted


def rewrite_baseline(
    paths: list[str], settings: Settings, files: Files, accept_new: bool
) -> Report:
    """Entries for files and rules that this run leaves out are kept."""
    path = settings.baseline or os.path.join(settings.root, BASELINE_NAME)
    is_first = accept_new and not os.path.exists(path)
    report = run(paths, settings._replace(baseline=None if is_first else path), files)
    if report.crashed:
        return report
    hidden, dropped, entries = report.baseline or BaselineUse(hidden=0, stale=0, kept=Counter())
    added = report.findings if accept_new else []
    entries += Counter(entry_of(finding, os.path.dirname(path)) for finding in added)
    write_baseline(path, entries)
    held = f"{display_path(path)} holds {counted(entries.total(), 'finding')}"
    print(f"{held}: {len(added)} added, {dropped} dropped.", file=sys.stderr)
    use = BaselineUse(hidden + len(added), stale=0, kept=entries)
    return report._replace(findings=[] if accept_new else report.findings, baseline=use)
