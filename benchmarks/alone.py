"""Work that has a target in seconds and no exact peer: the lemmas, the search, and bounds on a POMDP's optimum."""

import importlib.util
import json
import os
import pkgutil
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.instances import Skipped, corpus_file

EXACTRL = sys.executable, "-m", "verifier.cli"
POMDPS = {
    "Tiger": ("gp_tiger.pomdp", 10),
    "Shuttle": ("nova_shuttle_95.pomdp", 10),
    "Paint": ("nova_paint_95.pomdp", 10),
    "4x3": ("pobax_4x3.POMDP", 10),
    "Network": ("gp_network.pomdp", 30),
}
"""Each file, with its target in seconds."""
LEMMA = '''
from verifier import claim, norm

@claim
def residual(w):
    """Values whose Bellman residual is e are within e/(1 - gamma) of the optimal ones."""
    M = w.mdp("M")
    v = w.vector("v", on=M)
    yield norm(v - M.Vstar) <= norm(M.T(v) - v) / (1 - M.gamma)
'''


class Timing(NamedTuple):
    """`right` is whether the `answer` is the one wanted."""

    work: str
    seconds: float
    target: float | None
    answer: str
    right: bool


def _checked(shelf: str, choose: Callable[..., dict[str, object]], wanted: str, target: float) -> Iterator[Timing]:
    """`check` on the claims that `choose` makes of each lemma of a `shelf`, after a run that imports all it needs."""
    from verifier import check
    from verifier.language.claim import Claim

    claims, package = {}, importlib.import_module(f"theorems.{shelf}")
    for module in pkgutil.iter_modules(package.__path__):
        for name, found in vars(importlib.import_module(f"{package.__name__}.{module.name}")).items():
            if isinstance(found, Claim) and found.expect == "proved":
                claims |= {f"`{module.name}.{name}`{label}": made for label, made in choose(found).items()}
    check(next(iter(claims.values())))
    for name, claim in claims.items():
        began = time.process_time()
        result = check(claim)
        answer = ", ".join(filter(None, [result.verdict, result.strength if result.verdict == "proved" else ""]))
        yield Timing(name, time.process_time() - began, target, answer, answer == wanted)


def lemmas() -> Iterator[Timing]:
    """Each lemma, proved for every size with its certificate checked."""
    for shelf, target in ("textbook", 0.2), ("general", None):
        timings = list(_checked(shelf, lambda lemma: {"": replace(lemma, fails_if={})}, "proved, universal", 1))
        median = statistics.median(timing.seconds for timing in timings)
        yield from [*timings, Timing(f"the median of these {len(timings)} lemmas", median, target, "", True)]


def search() -> Iterator[Timing]:
    """Each bound made 5% too small, and stated as if it were true."""
    from verifier import claim

    def tightened(lemma):
        def made(constant):
            def too_small(w):
                """The bound, with a smaller constant."""
                yield from lemma.body(w, c=constant)

            return claim(too_small)

        return {f", with c = {given['c']}": made(given["c"]) for given in lemma.fails_if.values() if "c" in given}

    return _checked("textbook", tightened, "refuted", 5)


def _command(*words: object, folder: str | None = None) -> tuple[float, subprocess.CompletedProcess[str]]:
    """The CPU seconds of a whole command, with its imports and its workers."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, cwd=folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done


def bounds() -> Iterator[Timing]:
    """`exactrl value` on public POMDPs. It must come within 1%."""
    for name, (file, target) in POMDPS.items():
        for horizon in ("--horizon", 50), ():
            seconds, done = _command(*EXACTRL, "value", corpus_file(file), *horizon, "--json")
            work = f"`exactrl value`, {name}, {'horizon 50' if horizon else 'no horizon'}"
            if done.returncode:
                yield Timing(work, seconds, target, done.stderr.strip(), False)
                continue
            answer = json.loads(done.stdout)
            lower, upper = map(Fraction, answer["bounds"] or [answer["value"]] * 2)
            words = f"{float(lower):.6g}, exact" if lower == upper else f"{float(lower):.6g} to {float(upper):.6g}"
            yield Timing(work, seconds, target, words, upper - lower <= abs(lower) / 100)


def commands() -> Iterator[Timing]:
    """One small job through each interface, imports included."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_lemma.py").write_text(LEMMA, encoding="utf-8")
        run = partial(_command, folder=folder)
        library = "import test_lemma, verifier; assert verifier.check(test_lemma.residual).verdict == 'proved'"
        jobs = {
            "one lemma, by `check`": (sys.executable, "-c", library),
            "one lemma, by `exactrl verify --no-pdf`": (*EXACTRL, "verify", "test_lemma.py", "--no-pdf"),
            "`exactrl value gym:FrozenLake-v1`": (*EXACTRL, "value", "gym:FrozenLake-v1"),
            "`exactrl value gym:Taxi-v4`, saving the policy and the values": (
                *(*EXACTRL, "value", "gym:Taxi-v4"),
                *("--save-policy", "policy.json", "--save-values", "values.csv"),
            ),
        }
        if importlib.util.find_spec("pytest"):
            jobs["one lemma, by pytest"] = sys.executable, "-m", "pytest", "-q", "test_lemma.py"
        for work, words in sorted(jobs.items()):
            seconds, done = run(*words)
            yield Timing(work, seconds, None, f"exit {done.returncode}", not done.returncode)


GROUPS = {"lemmas": lemmas, "search": search, "bounds": bounds, "commands": commands}


def timings(group: str, notes: list[str]) -> Iterator[Timing]:
    """Those of one group, on one thread. If it is skipped, `notes` says why."""
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    try:
        yield from GROUPS[group]()
    except Skipped as reason:
        notes.append(f"Skipped `{group}`: {reason}.")
