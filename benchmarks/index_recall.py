"""Full-text search, vectors and both, on the questions in index_questions.toml.

    python benchmarks/index_recall.py NOW_IN_ANDROID_TREE MODELS

It downloads nothing: MODELS is `models` in a data folder in which `reindex --vectors` has run.
Every method puts exact names first, as a lookup does.
"""

import argparse
import os
import shutil
import tempfile
import time
import tomllib
from pathlib import Path
from statistics import mean
from typing import get_args

from tracepin.app.context import App
from tracepin.index.ranking import Method

QUESTIONS = tomllib.loads(Path(__file__).with_name("index_questions.toml").read_text("utf-8"))
# As many as one lookup returns.
SHOWN = 8


def rank_of(answers, hits):
    """Counted from 1. None if no answer is among those shown."""
    for rank, (chunk, _) in enumerate(hits[:SHOWN], 1):
        known_as = [f".{chunk.symbol}.", *(f".{name}." for name in chunk.names)]
        if any(f".{answer}." in each for answer in answers for each in known_as):
            return rank
    return None


def report(indexes, codebase_id):
    print(f"{'questions':<16} {'method':<10} {'first':>6} {f'top {SHOWN}':>6} {'MRR':>6}")
    for group, questions in {
        **QUESTIONS,
        "all": dict(kv for g in QUESTIONS.values() for kv in g.items()),
    }.items():
        for method in get_args(Method):
            ranks = []
            for question, answers in questions.items():
                found = indexes.search(codebase_id, question, lambda path: True, method)
                assert not found.note, found.note
                ranks.append(rank_of(answers, found.hits))
            first, shown = ranks.count(1), len(ranks) - ranks.count(None)
            reciprocal = mean(1 / rank if rank else 0 for rank in ranks)
            title = f"{group} ({len(ranks)})"
            print(f"{title:<16} {method:<10} {first:>6} {shown:>6} {reciprocal:>6.2f}")


def measure(tree):
    app = App()
    codebase_id = app.codebases.register(tree).codebase_id
    for vectors in (False, True):
        start_s = time.process_time()
        built = app.indexes.reindex(codebase_id, vectors=vectors).active
        cpu_s = time.process_time() - start_s
        print(f"{built.chunk_count:,} chunks, vectors={vectors}: {cpu_s:.0f} CPU-seconds")
    report(app.indexes, codebase_id)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("tree", type=Path)
    options.add_argument("models", type=Path)
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TRACEPIN_HOME=home, HF_HUB_OFFLINE="1")
        shutil.copytree(given.models, Path(home, "models"), symlinks=True)
        measure(given.tree)
