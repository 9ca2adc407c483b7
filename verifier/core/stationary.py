"""Values with no horizon: Bellman's equation solved on a finite history graph."""

from collections.abc import Sequence

from verifier.algebra.bellman import Row, solve_bellman
from verifier.algebra.symbolic import Scalar, require, total
from verifier.core import belief
from verifier.core.discount import Discount
from verifier.core.unfolding import Unfolding
from verifier.errors import InputError


def stationary_values(unfolding: Unfolding, roots: Sequence[int], discount: Discount) -> dict[int, Scalar]:
    """The value of every situation that `roots` lead to."""
    if discount.rate is None or unfolding.environment.signed:
        raise InputError(
            "a value with no horizon needs a relative geometric discount and no signed kernel; give a horizon"
        )
    require(">", 1 - discount.rate, lambda _: "with a discount of 1 or more the value may be infinite; give a horizon")
    known = unfolding.values.setdefault(discount, {})
    if any(root not in known for root in roots):

        def visit(situation: int) -> None:
            if len(unfolding.graph.nodes[situation]["belief"]) > 1:
                raise InputError(
                    "where states are hidden, the optimal value with no horizon is not computable; give one"
                )

        situations = unfolding.closure(roots, visit)
        known.update(zip(situations, solve_bellman(compile_rows(unfolding, situations), discount.rate), strict=True))
    return known


def compile_rows(unfolding: Unfolding, situations: Sequence[int]) -> list[list[Row]]:
    """For each of a closed set of `situations`, a row for each action; or one row, the mean under the policy."""
    graph, place = unfolding.graph, {situation: i for i, situation in enumerate(situations)}
    compiled = []
    for situation in situations:
        choices = unfolding.choices(situation)
        rows = [
            (graph.nodes[choice]["reward"], {place[child]: edge["weight"] for child, edge in graph.adj[choice].items()})
            for choice, _ in choices
        ]
        if unfolding.policy is not None:
            chances = [chance for _, chance in choices]
            moves = ((j, p * w) for p, (_, row) in zip(chances, rows, strict=True) for j, w in row.items())
            rows = [(total(p * reward for p, (reward, _) in zip(chances, rows, strict=True)), belief.gather(moves))]
        compiled.append(rows)
    return compiled
