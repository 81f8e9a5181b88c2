"""Times `kpreflight check` beside `kubeconform -strict`, both from PATH."""

from __future__ import annotations

import argparse
import random
import tempfile
from pathlib import Path

from bench.timing import alternate, kpreflight, kubeconform
from bench.trees import App, dump, write_tree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schemas", type=Path, help="a local -schema-location for kubeconform")
    parser.add_argument("paths", type=Path, nargs="*", help="time these instead of generated trees")
    parser.add_argument("--sizes", type=int, nargs="+", default=[800, 8000])
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        inputs = {str(path): path for path in options.paths}
        inputs = inputs or _generate(Path(scratch), options.sizes, options.seed)
        print("| input | kpreflight | kubeconform | ratio | memory |\n|---|---|---|---|---|")
        for name, path in inputs.items():
            commands = [
                kpreflight("--isolated", "--no-cache", path),
                kubeconform(options.schemas, path),
            ]
            (ours, memory), (theirs, _) = alternate(commands, options.rounds)
            print(
                f"| {name} | {ours:.3f} s | {theirs:.3f} s | {ours / theirs:.2f} | {memory} MiB |"
            )


def _generate(scratch: Path, sizes: list[int], seed: int) -> dict[str, Path]:
    objects = list(App(0, random.Random(seed)).objects())
    (scratch / "one").mkdir()
    inputs = {f"one file of {len(objects)} objects": scratch / "one" / "app.yaml"}
    (scratch / "one" / "app.yaml").write_text(dump(objects), encoding="utf-8")
    for size in sizes:
        folder = scratch / str(size)
        inputs[f"{write_tree(folder, size, seed):,} objects"] = folder
    return inputs


if __name__ == "__main__":
    main()
