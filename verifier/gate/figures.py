"""The plot and the history DAGs that a claim asks for, as plain data for the report."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING

from verifier.core.letters import label
from verifier.language.claim import Claim
from verifier.language.dags import Dag
from verifier.language.display import Tree
from verifier.prove.result import Result
from verifier.scalars.symbolic import exact

if TYPE_CHECKING:
    from sympy import Expr


def add_figures(claim: Claim, result: Result) -> None:
    """Run the claim's `plot` and `dags`, and put what they give in `result`."""
    if claim.plot is not None:
        plot = claim.plot()
        series = {name: [[str(exact(x)), str(exact(y))] for x, y in points] for name, points in plot.series.items()}
        result.plot = {**vars(plot), "series": series}
    if claim.dags is not None:
        result.dags = {"caption": inspect.getdoc(claim.dags) or "", "panels": list(map(_panel, claim.dags()))}


def _panel(dag: Dag) -> dict[str, object]:
    graph = dag.graph()
    return {
        "title": dag.title,
        "nodes": [[node["time"], _tree(node["expr"])] for _, node in graph.nodes(data=True)],
        "edges": [
            [tail, head, list(map(label, edge["step"])), _tree(edge["probability"])]
            for tail, head, edge in graph.edges(data=True)
        ],
    }


def _tree(expr: Expr) -> Tree:
    """A sympy expression as a display tree. A sum starts with a positive term if it has one, as in 1 − γ."""
    if expr.is_Rational:
        return ["number", str(expr)]
    if expr.is_Symbol:
        return ["name", expr.name]
    if expr.is_Add:
        first, *rest = sorted(expr.as_ordered_terms(order="rev-lex"), key=lambda x: x.could_extract_minus_sign())
        tree = _tree(first)
        for x in rest:
            tree = ["-", tree, _tree(-x)] if x.could_extract_minus_sign() else ["+", tree, _tree(x)]
        return tree
    if expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return _quotient(expr)
    return ["apply", type(expr).__name__.lower(), *map(_tree, expr.args)]


def _quotient(expr: Expr) -> Tree:
    """Factors above and below the line. A factor such as γ − 1 is turned round, so that its constant is positive."""
    coefficient, factors = expr.as_coeff_mul()
    above: list[Tree] = []
    below: list[Tree] = []
    for base, power in (factor.as_base_exp() for factor in factors):
        if base.is_Add and power.is_Integer and base.as_coeff_Add()[0].is_negative:
            base, coefficient = -base, coefficient * (-1) ** power
        size = -power if power.is_negative else power
        (below if power.is_negative else above).append(_tree(base) if size == 1 else ["^", _tree(base), _tree(size)])
    top = _product(abs(coefficient.p), above)
    whole = ["/", top, _product(coefficient.q, below)] if below or coefficient.q > 1 else top
    return ["*", ["number", "-1"], whole] if coefficient.is_negative else whole


def _product(number: int, factors: list[Tree]) -> Tree:
    listed = [["number", str(number)]] * (number != 1 or not factors) + factors
    return ["*", *listed] if listed[1:] else listed[0]
