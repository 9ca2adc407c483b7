"""Time exactrl, beside Storm where it can answer too, and print Markdown tables. Exit 1 if an answer is wrong."""

import argparse
import importlib.util
import json
import os
import platform
import signal
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.alone import GROUPS, timings
from benchmarks.workloads import WORKLOADS, Workload

Outcome = dict[str, Any]
MEAN_TARGET = 20
QUICK_SECONDS = 30
HEADER = """\
| Name | Work | Storm, s | exactrl, s | Storm, MB | exactrl, MB | Ratio | Target | Answers |
|---|---|--:|--:|--:|--:|--:|---|---|"""


def run(side: str, name: str, seed: int, limit: float) -> Outcome:
    """What `benchmarks.measure` reports, or why it did not."""
    command = [sys.executable, "-m", "benchmarks.measure", side, name, str(seed), str(limit)]
    single = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=Path(__file__).parents[1], env=single, timeout=60 + 5 * limit
        )
    except subprocess.TimeoutExpired:
        return {"failed": "hung"}
    if done.returncode == -signal.SIGPROF:
        return {"over": limit}
    if done.returncode:
        print(done.stderr, file=sys.stderr)
        return {"failed": f"exit {done.returncode}"}
    return json.loads(done.stdout.splitlines()[-1])


def both_sides(name: str, seed: int, limit: float) -> tuple[Outcome, Outcome]:
    """Storm's outcome and ours. Where there is a budget, Storm is not expected to finish, and runs alongside."""
    with ThreadPoolExecutor(2 if (budget := WORKLOADS[name].budget) else 1) as pool:
        storm = pool.submit(run, "storm", name, seed, limit / 2 if budget else limit)
        ours = pool.submit(run, "ours", name, seed, limit)
    return storm.result(), ours.result()


def figure(x: float) -> str:
    """Three significant digits, or the whole number."""
    return f"{x:,.0f}" if x >= 99.95 else f"{x:#.3g}"


def _time(outcome: Outcome) -> str:
    if "over" in outcome:
        return f"over {outcome['over']:g}"
    return figure(outcome["seconds"]) if "seconds" in outcome else f"failed ({outcome['failed']})"


def _target(workload: Workload, ours: Outcome, ratio: float | None) -> str:
    if workload.budget:
        seconds, megabytes = workload.budget
        met = "seconds" in ours and ours["seconds"] <= seconds and ours["megabytes"] <= megabytes
        return f"{seconds} s, {megabytes:,} MB: {'met' if met else 'missed'}"
    if workload.target is None:
        return ""
    return f"{workload.target}x: {'not shown' if ratio is None else 'met' if ratio >= workload.target else 'missed'}"


def compare(name: str, storm: Outcome, ours: Outcome) -> tuple[str, float | None, bool]:
    """The table's row, the ratio if the answers are equal, and whether nothing went wrong."""
    workload, both = WORKLOADS[name], "answer" in storm and "answer" in ours
    equal = both and storm["answer"] == ours["answer"]
    ratio = storm["seconds"] / ours["seconds"] if equal else None
    shown = "" if ratio is None else f"{figure(ratio)}x"
    enough = None
    if "over" in storm and "seconds" in ours and (least := storm["over"] / ours["seconds"]) > 1:
        shown, enough = f"over {figure(least)}x", least if least >= (workload.target or 0) else None
    cells = [
        f"`{name}`",
        workload.title,
        *map(_time, (storm, ours)),
        *(f"{side['megabytes']:,.0f}" if "megabytes" in side else "" for side in (storm, ours)),
        shown,
        _target(workload, ours, ratio or enough),
        "equal" if equal else "DIFFERENT" if both else "not compared",
    ]
    return f"| {' | '.join(cells)} |", ratio, equal or ("answer" in ours and "over" in storm)


def beside_storm(names: list[str], seed: int, limit: float, notes: list[str]) -> bool:
    """Print the table, and say whether nothing went wrong."""
    print(HEADER, flush=True)
    ratios, sound = {}, True
    for name in names:
        storm, ours = both_sides(name, seed, limit)
        if "skipped" in ours:
            notes.append(f"Skipped `{name}`: {ours['skipped']}.")
            continue
        row, ratio, fine = compare(name, storm, ours)
        print(row, flush=True)
        sound &= fine
        if ratio is not None:
            ratios[name] = ratio
    print()
    if large := [ratio for name, ratio in ratios.items() if (WORKLOADS[name].target or 0) > 1]:
        mean = figure(statistics.geometric_mean(large))
        print(f"Geometric mean of the {len(large)} ratios with a target above 1x: {mean}x (target {MEAN_TARGET}x).")
    if ratios:
        print(f"Geometric mean of all {len(ratios)} ratios: {figure(statistics.geometric_mean(ratios.values()))}x.")
    print(f"Seed {seed}; stormpy {version('stormpy')}.")
    print("Times are CPU seconds, with building the model and without imports. Memory is the whole process's peak.\n")
    return sound


def alone(groups: list[str], notes: list[str]) -> bool:
    """Print the table, and say whether every answer was right."""
    print("| Name | Work | CPU seconds | Target | Answer |\n|---|---|--:|---|---|", flush=True)
    sound = True
    for group in groups:
        for work, seconds, target, answer, right in timings(group, notes):
            met = f"{target:g} s: {'met' if right and seconds <= target else 'missed'}" if target else ""
            print(f"| `{group}` | {work} | {figure(seconds)} | {met} | {'WRONG: ' * (not right)}{answer} |", flush=True)
            sound &= right
    print()
    return sound


def main() -> int:
    """The command."""
    known = [*WORKLOADS, *GROUPS]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; by default all")
    parser.add_argument("--seed", type=int, default=2027, help="where the random instances come from")
    parser.add_argument("--timeout", type=float, default=120, help="CPU seconds for one side of one workload")
    parser.add_argument(
        "--quick", action="store_true", help=f"stop Storm after {QUICK_SECONDS} s, and leave out the largest workload"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no workload {unknown[0]!r}")
    if not 0 < options.timeout <= 86_400:
        parser.error("the time-out must be above 0, and at most a day")
    names = options.names or [
        name for name in known if name in GROUPS or not (options.quick and WORKLOADS[name].budget)
    ]
    compared, groups = ([name for name in names if name in kind] for kind in (WORKLOADS, GROUPS))
    if compared and importlib.util.find_spec("stormpy") is None:
        parser.error("stormpy is missing; install exactrl[bench]")
    notes: list[str] = []
    limit = min(options.timeout, QUICK_SECONDS) if options.quick else options.timeout
    sound = not compared or beside_storm(compared, options.seed, limit, notes)
    sound &= not groups or alone(groups, notes)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"Python {platform.python_version()}; {machine}.", *notes, sep="\n")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
