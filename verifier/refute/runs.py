"""The leaves of `agents`, for a witness: each analysis is run again on the tables, and its vectors are written out."""

from collections.abc import Iterable, Mapping
from typing import Any

from verifier.core.environment import Environment
from verifier.core.policy import Policy
from verifier.core.stationary import state_values
from verifier.language.tables import NoCertificate, Tables
from verifier.laws.analysis import Analysis
from verifier.laws.chain import Chain, expected_visits
from verifier.laws.terms import Event, analysed, lasso
from verifier.scalars.symbolic import ZERO, Scalar


class Runs:
    """The part of `witness.Writer` that writes about whole runs. The method `_op` writes the leaf called `op`."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables

    def _machines(self, mu: Environment, pi: Policy) -> dict[str, Any]:
        return {"environment": self.tables.name(mu), "policy": self.tables.name(pi)}

    def _analysis(self, mu: Environment, pi: Policy, rate: Scalar, epsilon: Scalar) -> tuple[Analysis, dict[str, Any]]:
        truth = self.tables.environment(mu)
        run = analysed(Analysis, truth, self.tables.policy(pi), rate, epsilon)
        return run, {
            **self._machines(mu, pi),
            "rate": str(rate),
            "epsilon": str(epsilon),
            "optimal": [[truth.name_state(state), None, str(v)] for state, v in state_values(truth, rate).items()],
            "vector": _vector(run.chain, {i: node.value for i, node in enumerate(run.nodes)}),
        }

    def _errors(self, *given: Any) -> object:
        run, query = self._analysis(*given)
        return ["errors", query, str(run.errors(given[-1]).count)]

    def _expected_errors(self, *given: Any) -> object:
        run, query = self._analysis(*given)
        return _visits("expected_errors", query, run.chain, expected_visits(run.edges, run.erring(given[-1])))

    def _errors_bounded(self, *given: object) -> object:
        return ["errors_bounded", self._lasso(given, False)]

    def _errors_end(self, *given: object) -> object:
        return ["errors_end", self._lasso(given, True)]

    def _lasso(self, given: tuple[Any, ...], surely: bool) -> dict[str, Any]:
        run, query = self._analysis(*given)
        if (found := lasso(run, given[-1], surely)) is None:
            raise NoCertificate("replay can check that errors recur, but not that they stop; bound their number")
        return {**query, "path": _pairs(run.chain, found[0]), "cycle": _pairs(run.chain, found[1])}

    def _chance_by(self, mu: Environment, pi: Policy, event: Event, steps: int) -> object:
        chain = Chain(self.tables.environment(mu), self.tables.policy(pi))
        found = chain.chance(event, steps)
        return ["chance_by", {**self._machines(mu, pi), "until": _until(chain, event), "steps": int(steps)}, str(found)]

    def _mean_time(self, mu: Environment, pi: Policy, event: Event) -> object:
        chain = Chain(self.tables.environment(mu), self.tables.policy(pi))
        times = chain.times(event)
        query = {**self._machines(mu, pi), "until": _until(chain, event)}
        return _visits("mean_time", query, chain, times)


def _pairs(chain: Any, nodes: Iterable[int]) -> list[list[str]]:
    pairs = (chain.pairs[node] for node in nodes)
    return [[chain.truth.name_state(state), chain.policy.name_memory(memory)] for state, memory in pairs]


def _vector(chain: Chain, values: Mapping[int, Scalar]) -> list[list[str]]:
    return [[*pair, str(values.get(i, ZERO))] for i, pair in enumerate(_pairs(chain, range(len(chain.pairs))))]


def _until(chain: Any, event: Event) -> list[str]:
    return list({chain.policy.name_memory(memory): None for _, memory in chain.pairs if event(memory)})


def _visits(op: str, query: dict[str, Any], chain: Chain, visits: Any) -> object:
    return [op, {**query, "visits": _vector(chain, visits)}, str(chain.mean(visits))]
