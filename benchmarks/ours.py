"""exactrl's side, through its public names. `prepare` gives the work to time, and the way to spell its result."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

import sympy
from gmpy2 import mpq

from benchmarks.answers import rational_function
from benchmarks.instances import Affine, Chain, Identity, Mdp, Pomdp
from verifier import Environment, Policy, V, Vstar, mdp

G, P = sympy.symbols("g p")
SOLVERS = "backward", "closed_form", "lookahead", "proposal", "refinement", "substitution", "total"


def prepare(instance: Any) -> tuple[Callable[[], Any], Callable[[Any], str]]:
    """Imports are not timed, so those that exactrl leaves until it needs them are done here."""
    for solver in SOLVERS:
        importlib.import_module(f"verifier.solvers.{solver}")
    sympy.Add(G, P)  # sympy's first sum imports its tensor package
    match instance:
        case Mdp(table, start, gamma, horizon):
            return lambda: Vstar(mdp(table, start), gamma, horizon).expr, _number
        case Pomdp():
            return lambda: _pomdp(instance), _number
        case Chain(table, policy):
            written = {
                state: {action: [(_chance(p), to, r) for p, to, r in row] for action, row in rows.items()}
                for state, rows in table.items()
            }
            return lambda: V(mdp(written, 0), Policy.stationary(policy.get), G, None).expr, _function
        case Identity():
            from benchmarks.identity import prover

            return prover(instance), str
    raise TypeError(instance)


def forget() -> None:
    """Leave nothing of one run for the next to reuse."""
    sympy.core.cache.clear_cache()


def _pomdp(model: Pomdp) -> Any:
    environment = Environment(model.actions, model.start, lambda *key: [(*row, None) for row in model.table[key]])
    return Vstar(environment, model.gamma, model.horizon).expr


@cache
def _chance(given: Any) -> Any:
    return given.constant + given.slope * P if isinstance(given, Affine) else given


def _number(result: Any) -> str:
    return str(mpq(result.p, result.q))


def _function(result: Any) -> str:
    return rational_function(*(sympy.Poly(part, G, P).terms() for part in sympy.fraction(result)))
