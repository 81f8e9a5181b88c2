"""A long differential run: mutates manifests, and asks both kpreflight and a real API server."""

import argparse
import random
import sys
from collections import Counter

from support.apiserver import running_server
from support.differential import MINOR, SEEDS, compare, manifests_in, mutator


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[SEEDS], help="where the seeds are")
    parser.add_argument("--mutants", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, tally = random.Random(options.seed), Counter()
    with running_server() as server:

        def judge(manifest, edits):
            outcome, reason = compare(server, manifest, MINOR)
            if outcome in ("missed", "false"):
                print(outcome, manifest["kind"], edits, reason[:300], sep="\t")
            return outcome

        found = [each for folder in options.folders for each in manifests_in(folder)]
        verdicts = [judge(manifest, []) for manifest in found]
        print("unchanged:", dict(Counter(verdicts)))
        seeds = [
            each for each, verdict in zip(found, verdicts, strict=True) if verdict == "accepted"
        ]
        edits = mutator(MINOR, seeds)
        for _ in range(options.mutants):
            tally[judge(*edits.mutant(chance))] += 1
    agreed = tally["accepted"] + tally["refused"]
    print(f"mutants: {dict(tally)}; agreement {agreed / (tally.total() - tally['skipped']):.2%}")
    return int("false" in verdicts or tally["false"] > 0)


if __name__ == "__main__":
    sys.exit(main())
