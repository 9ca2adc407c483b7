"""The workloads, by name."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.instances import Identity, grid, grid_chain, grid_total, gymnasium, public, sparse, tiger


class Workload(NamedTuple):
    """`target` is the speed-up over Storm to reach. A `budget`, in seconds and megabytes, stands in for one."""

    title: str
    make: Callable[[random.Random], Any]
    target: int | None = None
    budget: tuple[int, int] | None = None


WORKLOADS = {
    "theorem-7": Workload(
        "Theorem 7 as a generic identity, horizon 5", lambda _: Identity(2, 2, ("0", "1/2", "1"), 5), 50
    ),
    "grid-500": Workload("optimal value, grid, 500 states", lambda rng: grid(rng, 20, 25), 4),
    "grid-2000": Workload("optimal value, grid, 2,000 states", lambda rng: grid(rng, 40, 50), 20),
    "sparse-500": Workload("optimal value, random MDP, 500 states", lambda rng: sparse(rng, 500), 200),
    "sparse-10000": Workload(
        "optimal value, random MDP, 10,000 states", lambda rng: sparse(rng, 10_000), budget=(90, 2_000)
    ),
    "gamma": Workload("closed form in γ, grid, 64 states", lambda rng: grid_chain(rng, 8), 200),
    "gamma-p": Workload("closed form in γ and p, grid, 16 states", lambda rng: grid_chain(rng, 4, True), 50),
    "horizon-100": Workload("horizon 100, grid, 500 states", lambda rng: grid(rng, 20, 25, 100), 2),
    "horizon-1000": Workload("horizon 1,000, grid, 500 states", lambda rng: grid(rng, 20, 25, 1_000), 20),
    "costs-2000": Workload("total cost, grid, 2,000 states", lambda rng: grid_total(rng, 40, 50, "costs"), 20),
    "lake-2000": Workload(
        "total reward, grid with holes, 2,000 states", lambda rng: grid_total(rng, 40, 50, "lake"), 20
    ),
    "prizes-2000": Workload("total reward, grid, 2,000 states", lambda rng: grid_total(rng, 40, 50, "prizes"), 20),
    "tiger": Workload("Tiger, horizon 200", lambda _: tiger(200), 2),
    "grid-64": Workload("optimal value, grid, 64 states", lambda rng: grid(rng, 8, 8), 1),
    "frozenlake": Workload("optimal value, FrozenLake 8x8", lambda _: gymnasium("FrozenLake8x8-v1"), 1),
    "taxi": Workload("optimal value, Taxi", lambda _: gymnasium("Taxi-v4"), 1),
    "hallway": Workload("Hallway, horizon 3", lambda _: public("gp_hallway.pomdp", 3)),
    "network": Workload("Network, horizon 7", lambda _: public("gp_network.pomdp", 7)),
    "shuttle": Workload("Shuttle, horizon 8", lambda _: public("nova_shuttle_95.pomdp", 8)),
}
