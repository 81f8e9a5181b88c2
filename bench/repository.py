"""Times cold, warm and one-file runs on a copy of a checkout. All programs come from PATH."""

from __future__ import annotations

import argparse
import io
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from bench.timing import KUBERNETES, alternate, kpreflight, kubeconform, run_once
from kpreflight.cli.main import main as run_in_process
from kpreflight.units.layout import CHART, KUSTOMIZATIONS
from kpreflight.units.programs import Finished, Programs

Render = tuple[list[str], Path]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schemas", type=Path, help="a local -schema-location for kubeconform")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    schemas, here = options.schemas.resolve(), Path()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tree, cache = scratch / "tree", scratch / "cache"
        shutil.copytree(options.checkout, tree, symlinks=True)
        os.environ["XDG_CACHE_HOME"] = str(cache)
        os.chdir(tree)
        renders = _recorded_renders(scratch / "renders")
        plain = _plain_copy(tree, scratch / "plain")
        rounds = []
        for _ in range(options.rounds):
            alone = _replay(renders) + run_once(kpreflight("--isolated", "--no-cache", plain))[0]
            shutil.rmtree(cache)
            rounds.append((run_once(kpreflight("--isolated"))[0], alone))
        cold, floor = map(statistics.median, zip(*rounds, strict=True))
        commands = [kpreflight("--isolated"), kubeconform(schemas, here)]
        (warm, _), (theirs, _) = alternate(commands, options.rounds)
        hook = statistics.median(_edits(tree, options.edits, options.seed))
        os.chdir(scratch.parent)
    print("| run | time | against | time | ratio |\n|---|---|---|---|---|")
    for row, ours, against, other in (
        ("cold", cold, f"{len(renders)} renders and the plain check", floor),
        ("warm", warm, "kubeconform", theirs),
        (f"hook, median of {options.edits} edits", hook, "the cold run", cold),
    ):
        print(f"| {row} | {ours:.2f} s | {against} | {other:.2f} s | {ours / other:.2f} |")


def _recorded_renders(folder: Path) -> list[Render]:
    """The one render of each unit, with a lasting copy of its input."""
    renders: list[Render] = []
    run = Programs.run

    def record(
        self: Programs, command: list[str], where: str, environment: dict[str, str]
    ) -> Finished:
        top = next(up for up in Path(where).parents if up.name.startswith("kpreflight-"))
        shutil.copytree(top, folder / top.name)
        renders.append((command, folder / Path(where).relative_to(top.parent)))
        return run(self, command, where, environment)

    # With no finding to place, no chart is rendered a second time.
    arguments = ["check", "--isolated", "--kubernetes-version", KUBERNETES]
    with mock.patch.object(Programs, "run", record), mock.patch("sys.stdout", io.StringIO()):
        run_in_process([*arguments, "--select", "input/missing-renderer"])
    return renders


def _replay(renders: list[Render]) -> float:
    def render(each: Render) -> None:
        subprocess.run(each[0], cwd=each[1], capture_output=True, check=False)

    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(render, renders))
    return time.perf_counter() - start


def _plain_copy(tree: Path, folder: Path) -> Path:
    """The same files without what makes them builds, so that each is checked as it stands."""
    shutil.copytree(tree, folder, True, shutil.ignore_patterns(".git", CHART, *KUSTOMIZATIONS))
    return folder


def _edits(tree: Path, count: int, seed: int) -> list[float]:
    """Each edit changes one YAML file, which is checked and then put back."""
    files = sorted(path for path in tree.rglob("*.y*ml") if path.is_file())
    times = []
    for path in random.Random(seed).sample(files, min(count, len(files))):
        before = path.read_bytes()
        path.write_bytes(_edited(path.name, before))
        times.append(run_once(kpreflight("--isolated", path))[0])
        path.write_bytes(before)
    return times


def _edited(name: str, content: bytes) -> bytes:
    """A change that reaches the output where it can, so that no cache hides its cost."""
    if name in KUSTOMIZATIONS and b"commonAnnotations" not in content:
        return content + b"\ncommonAnnotations: {edited: here}\n"
    return content.replace(b"\nmetadata:\n", b"\nmetadata:\n  generation: 2\n", 1) + b"\n# edited\n"


if __name__ == "__main__":
    main()
