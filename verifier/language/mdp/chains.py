"""The stationary distribution of the Markov chain that a policy makes of an MDP."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import cast

from flint import fmpq_mat

from verifier.core.recipe import Recipe
from verifier.errors import TooLarge
from verifier.language.binders import computed
from verifier.language.mdp.process import Process, as_process
from verifier.language.mdp.vectors import Table, Vector
from verifier.language.terms import Formula, Term, all_of, defined, term
from verifier.scalars.polynomials import to_flint
from verifier.scalars.symbolic import is_number, require

MAX_WRITTEN_OUT, MAX_STATES = 6, 2_000
"""The most states for which the distribution is a formula in the transitions; and for which it is solved in numbers."""


def _laplacian(M: Process, pi: object) -> list[list[Term]]:
    """I − P, where P is the chain's matrix."""
    policy, states = M.policy(pi), list(M.states)
    if len(states) > MAX_STATES:
        raise TooLarge(f"the limit for a stationary distribution is {MAX_STATES} states")

    def row(s: object) -> list[Term]:
        moves = [(policy.table[s, a], M.transitions._row(s, a)) for a in M.actions]
        return [int(s == to) - Term("+", *(p * chances[to] for p, chances in moves if to in chances)) for to in states]

    return list(map(row, states))


def _weights(laplacian: Sequence[Sequence[Term]]) -> list[Term]:
    """A multiple of the stationary distribution if there is just one, and otherwise zeros."""
    size = len(laplacian)
    if size > MAX_WRITTEN_OUT:
        entries = [laplacian[j][i].evaluate() for i in range(size) for j in range(size)]
        if not all(map(is_number, entries)):
            raise TooLarge(f"with symbols, the limit for a stationary distribution is {MAX_WRITTEN_OUT} states")
        basis, nullity = fmpq_mat(size, size, list(map(to_flint, entries))).numer_denom()[0].nullspace()
        found = [abs(int(basis[i, 0])) * (nullity == 1) for i in range(size)]
        return [computed(f"a stationary distribution on more than {MAX_WRITTEN_OUT} states", x) for x in found]

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Term:
        parts = (
            (-1) ** at * laplacian[rows[0]][j] * minor(rows[1:], columns[:at] + columns[at + 1 :])
            for at, j in enumerate(columns)
        )
        return Term("+", *parts) if rows else term(1)

    # By the Markov chain tree theorem, a state's weight is the minor that leaves it out.
    return [minor(others, others) for s in range(size) for others in [tuple(j for j in range(size) if j != s)]]


def unichain(M: Process, pi: object) -> Formula:
    """Under `pi`, no run of `M` ends, and there is just one stationary distribution."""
    laplacian = _laplacian(as_process(M, "unichain"), pi)
    endless = [] if M.transitions.drawn else [Term("+", *row) == 0 for row in laplacian]
    return cast(Formula, defined("unichain", (M, pi), all_of([*endless, Term("+", *_weights(laplacian)) > 0])))


def stationary(M: Process, pi: object) -> Vector:
    """The stationary distribution of the states of `M` under `pi`. It is defined where `unichain(M, pi)` holds."""

    def meaning() -> Table:
        laplacian = _laplacian(M, policy)
        for row in () if M.transitions.drawn else laplacian:
            require(
                "==",
                Term("+", *row).evaluate(),
                lambda _: "a chain whose runs can end has no stationary distribution",
                says="no run of the chain ends",
            )
        mass = Term("+", *(weights := _weights(laplacian)))
        require(
            "!=",
            mass.evaluate(),
            lambda _: "the stationary distribution is not unique; assume unichain(M, pi)",
            says="the stationary distribution is unique",
        )
        return {(s,): weight / mass for s, weight in zip(M.states, weights, strict=True)}

    space, policy = as_process(M, "stationary").space, M.policy(pi)
    return Vector("stationary", (M, policy), space, False, Recipe("stationary", (M, pi)), meaning)
