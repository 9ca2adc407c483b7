"""The repairs of Theorems 1 and 3 are about every hopeful agent. That the optimist is one is checked class by class."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from theorems.laws import HALF, theorem_01, theorem_03
from verifier import Environment, Formulas, World, claim, defined, laws, term


def is_hopeful(T: laws.LawSet, agent: laws.Agent, truths: Iterable[Environment], cost: int = 2) -> Formulas:
    """At γ = 1/2, each condition holds with a slack that is at least 0, at every state and memory that is reached."""
    slacks: dict[str, list[Any]] = {"U − V*": [], "2 − U": [], "K − K′": [], "2(K − E K′) − d": []}
    for mu in truths:
        run, false = laws.Analysis(mu, agent, HALF), set(T.false_in(mu))
        K = [len(false.intersection(node.memory.surviving)) for node in run.nodes]
        hopes: dict[Any, Any] = {node.memory: agent.decision(node.memory).value for node in run.nodes}
        for node, k, d in zip(run.nodes, K, run.residuals(hopes.__getitem__), strict=True):
            U, falls = hopes[node.memory], [(edge.chance, k - K[edge.node]) for edge in node.edges]
            found = U - node.optimal, 2 - U, min(fall for _, fall in falls), cost * sum(p * f for p, f in falls) - d
            for listed, slack in zip(slacks.values(), found, strict=True):
                listed.append(slack)
    yield from (defined("least", [name], term(min(listed))) >= 0 for name, listed in slacks.items())


@claim(source=theorem_01.ITEM, fails_if={"a refuted law costs half as much": {"cost": 1}})
def deterministic(w: World, cost: int = 2) -> Formulas:
    """The optimist is hopeful, with K its surviving false laws: at γ = 1/2, in a corridor of 4 steps and in all 256
    truths with 2 states, 2 actions and binary rewards.
    """
    in_corridor = w.choice("class", ("corridor", "16 tabular laws")) == "corridor"
    yield from is_hopeful(*(theorem_01.corridor(4) if in_corridor else theorem_01.tabular()), cost)


@claim(source=theorem_03.ITEM, fails_if={"a refuted law costs half as much": {"cost": 1}})
def with_background(w: World, cost: int = 2) -> Formulas:
    """The optimist is hopeful, with K its surviving false laws: at γ = 1/2, in the long shot and in all 16 tables of
    binary rewards for 2 states and 2 actions, where each action changes the state with probability 1/32 or 1/2.
    """
    yield from is_hopeful(*theorem_03.long_shot(), cost)
    for moves in product((HALF**5, HALF), repeat=2):
        yield from is_hopeful(*theorem_03.noisy(*moves), cost)
