"""One side of one workload, in a process of its own: `python -m benchmarks.measure SIDE NAME SEED SECONDS`."""

import gc
import hashlib
import importlib
import json
import random
import resource
import signal
import statistics
import sys
import time
from typing import Any

from benchmarks.instances import Skipped
from benchmarks.workloads import WORKLOADS

MAX_RUNS = 5
"""Quick work is run again from scratch, up to this many times or for a second, and the median counts."""


def measure(side: str, name: str, seed: str, limit: float) -> dict[str, Any]:
    """CPU seconds, peak megabytes and a digest of the answer. The process is ended if a run passes `limit` seconds."""
    tool = importlib.import_module(f"benchmarks.{side}")
    try:
        instance = WORKLOADS[name].make(random.Random(f"{seed} {name}"))
    except Skipped as reason:
        return {"skipped": str(reason)}
    work, spell = tool.prepare(instance)
    times: list[float] = []
    while len(times) < MAX_RUNS and sum(times) < 1:
        tool.forget()
        gc.collect()
        signal.setitimer(signal.ITIMER_PROF, limit)
        began = time.thread_time()  # while the timer is set, the process's own clock moves only in ticks
        result = work()
        times.append(time.thread_time() - began)
        signal.setitimer(signal.ITIMER_PROF, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    answer = hashlib.sha256(spell(result).encode()).hexdigest()
    return {"seconds": statistics.median(times), "megabytes": peak / 1e6, "answer": answer}


if __name__ == "__main__":
    print(f"\n{json.dumps(measure(*sys.argv[1:4], float(sys.argv[4])))}")
