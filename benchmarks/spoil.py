"""Spoil each proved claim of `theorems/` mechanically, and count how many of the results are refuted.

Run `python -m benchmarks.spoil [ID-PREFIX ...]`. A spoilt claim may still be true, so the figure is the share of those
not proved again that are refuted. Which changes are made depends on the source alone, and never on a verdict.
"""

from __future__ import annotations

import argparse
import ast
import copy
import dataclasses
import importlib
import inspect
import pkgutil
import random
import signal
import textwrap
import time
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import theorems
from verifier import check
from verifier.language.claim import Claim
from verifier.prove.result import Finding

SECONDS = 20
KINDS = "a constant", "an exponent", "a hypothesis dropped", "two objects swapped"
VERDICTS = "proved", "refuted", "undecided", "error"
RESTRICTIONS = {"deterministic", "positive", "reads_rewards", "stationary", "within", "at_least", "at_most"}
"""The options of a draw that are hypotheses."""
OBJECTS = {"environment", "policy", "greedy", "mdp", "vector", "function", "real", "action", "history"}


class Change(NamedTuple):
    """Put `new` in place of the node `old`."""

    kind: str
    old: ast.AST
    new: ast.AST


def proved_claims(prefixes: list[str]) -> Iterator[Claim]:
    """The claims that are expected to be proved, and whose ids start with one of `prefixes`."""
    for found in pkgutil.walk_packages(theorems.__path__, "theorems."):
        for one in vars(importlib.import_module(found.name)).values():
            is_own = isinstance(one, Claim) and one.body.__module__ == found.name
            if is_own and one.expect == "proved" and one.id.startswith(tuple(prefixes or [""])):
                yield one


def _asks(node: ast.AST) -> str:
    """The method of the world that `node` calls, if it is such a call."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id="w"), attr=method)):
            return method
    return ""


def _statement(body: ast.FunctionDef) -> Iterator[ast.AST]:
    """The nodes of what a body states.

    The steps of its proof are left out, and what sizes a loop, a choice or a horizon.
    So are the insides of a hypothesis, which is dropped whole, and of a table, whose rows would no longer sum to 1.
    """
    waiting: list[ast.AST] = list(body.body)
    for node in waiting:
        is_range = isinstance(node, ast.Call) and ast.unparse(node.func) == "range"
        if _asks(node) not in ("have", "use", "cite", "choice", "horizon") and not is_range:
            yield node
            if _asks(node) == "assume" or isinstance(node, ast.Dict | ast.DictComp):
                continue
            for field, part in ast.iter_fields(node):
                if field not in ("test", "ifs", "slice", "annotation", "returns"):
                    waiting += [x for x in (part if isinstance(part, list) else [part]) if isinstance(x, ast.AST)]


def _drawn(body: ast.FunctionDef) -> dict[str, str]:
    """What each variable that holds a draw is, such as "policy"."""
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for node in ast.walk(body):
        if isinstance(node, ast.Assign):
            left, right = node.targets[0], node.value
            both = isinstance(left, ast.Tuple) and isinstance(right, ast.Tuple)
            pairs += zip(left.elts, right.elts, strict=False) if both else [(left, right)]  # type: ignore[attr-defined]
    kinds = {name.id: _asks(value) for name, value in pairs if isinstance(name, ast.Name)}
    return {name: kind.replace("greedy", "policy") for name, kind in kinds.items() if kind in OBJECTS}


def _code(text: str) -> ast.AST:
    return ast.parse(text, mode="eval").body


def _numbers(node: ast.AST) -> Iterator[Change]:
    match node:
        case ast.BinOp(op=ast.Pow(), right=power):
            yield Change("an exponent", power, _code(f"({ast.unparse(power)}) + 1"))
            yield Change("an exponent", power, _code(f"max(({ast.unparse(power)}) - 1, 0)"))
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            for side in left, right:
                if isinstance(side, ast.Constant) and type(side.value) is int:
                    yield Change("a constant", side, ast.Constant(side.value + 1))


def _conclusions(said: ast.AST) -> Iterator[Change]:
    """Changes to the comparisons that a `yield` asserts, and to their premises."""
    match said:
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            if not isinstance(right, ast.Set | ast.Constant) and "optimal(" not in ast.unparse(said):
                side = left if isinstance(op, ast.Gt | ast.GtE) else right
                yield Change("a constant", side, _code(f"({ast.unparse(side)}) * _LESS"))
            if not isinstance(op, ast.Eq | ast.NotEq):
                yield Change("two objects swapped", said, ast.Compare(right, [op], [left]))
        case ast.Call(func=ast.Attribute(attr="implies"), args=[conclusion]):
            yield Change("a hypothesis dropped", said, conclusion)
            yield from _conclusions(conclusion)
        case ast.BinOp(op=ast.BitAnd(), left=left, right=right) | ast.IfExp(body=left, orelse=right):
            yield from (*_conclusions(left), *_conclusions(right))
        case ast.Call(args=[*_, ast.Lambda(body=inner) | ast.GeneratorExp(elt=inner)]):
            yield from _conclusions(inner)


def _hypotheses(node: ast.AST, drawn: dict[str, str]) -> Iterator[Change]:
    if isinstance(node, ast.Call) and _asks(node) == "greedy":
        for model in [name for name, kind in drawn.items() if kind == "mdp"][:1]:
            yield Change("a hypothesis dropped", node, _code(f"w.policy({ast.unparse(node.args[0])}, on={model})"))
    elif _asks(node) == "assume":
        yield Change("a hypothesis dropped", node, ast.Constant(None))
    elif isinstance(node, ast.Call) and _asks(node) in OBJECTS | {"distribution", "kernel"}:
        for dropped in (option for option in node.keywords if option.arg in RESTRICTIONS):
            kept = [option for option in node.keywords if option is not dropped]
            yield Change("a hypothesis dropped", node, ast.Call(node.func, node.args, kept))


def changes(body: ast.FunctionDef) -> Iterator[Change]:
    """Every way to spoil `body` in one place."""
    drawn = _drawn(body)
    for node in _statement(body):
        yield from _numbers(node)
        yield from _hypotheses(node, drawn)
        if isinstance(node, ast.Yield) and node.value is not None:
            yield from _conclusions(node.value)
            for name in (x for x in ast.walk(node) if isinstance(x, ast.Name) and x.id in drawn):
                others = [other for other in drawn if other != name.id and drawn[other] == drawn[name.id]]
                yield from (Change("two objects swapped", name, ast.Name(other, ast.Load())) for other in others)


def _changed(body: ast.FunctionDef, change: Change, original: Callable[..., object]) -> Callable[..., object]:
    """The function whose source is `body` with one change, among the globals of `original`."""
    module = ast.Module([copy.deepcopy(body, {id(change.old): copy.deepcopy(change.new)})], [])
    scope = {**original.__globals__, "_LESS": Fraction(19, 20)}
    exec(compile(ast.unparse(module), inspect.getfile(original), "exec"), scope)
    return scope[body.name]


def spoilt(claim: Claim, most: int) -> Iterator[tuple[Change, Claim]]:
    """Up to `most` spoilt forms of `claim` of each kind, chosen at random with its id as the seed."""
    body = ast.parse(textwrap.dedent(inspect.getsource(claim.body))).body[0]
    assert isinstance(body, ast.FunctionDef)
    body.decorator_list, chance, found = [], random.Random(claim.id), list(changes(body))
    for kind in KINDS:
        alike = [change for change in found if change.kind == kind]
        for change in chance.sample(alike, min(most, len(alike))):
            yield change, dataclasses.replace(claim, body=_changed(body, change, claim.body), fails_if={}, plot=None)


class _OutOfTime(BaseException):
    pass


def _checked(claim: Claim) -> Finding:
    """The result of `claim`, which is `undecided` if it takes more than `SECONDS` of processor time."""

    def stop(*_: object) -> None:
        raise _OutOfTime

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        return check(claim)
    except _OutOfTime:
        return Finding("undecided", reason=f"it was stopped after {SECONDS} s")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def main() -> None:
    """Print each spoilt claim that is neither proved nor refuted, and then the counts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", help="spoil only the claims whose ids start like this")
    parser.add_argument("--most", type=int, default=2, help="how many changes of each kind to make to a claim")
    given = parser.parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    seconds, spoiled = [], set()
    for claim in proved_claims(given.prefixes):
        for change, false_claim in spoilt(claim, given.most):
            start = time.process_time()
            result = _checked(false_claim)
            counts[change.kind, result.verdict] += 1
            spoiled.add(claim.id)
            if result.verdict == "refuted":
                seconds.append(time.process_time() - start)
            elif result.verdict != "proved":
                what = f"{ast.unparse(change.old)[:60]} → {ast.unparse(change.new)[:60]}"
                print(f"{result.verdict} {claim.id}: {what}: {result.reason[:160]}", flush=True)
        if claim.id not in spoiled:
            print(f"no change applies to {claim.id}", flush=True)
    print(f"\n{len(spoiled)} claims spoilt\n\n| Change | {' | '.join(VERDICTS)} |\n|---{'|---' * len(VERDICTS)}|")
    totals = {verdict: sum(counts[kind, verdict] for kind in KINDS) for verdict in VERDICTS}
    for kind in KINDS:
        print(f"| {kind} | {' | '.join(str(counts[kind, verdict]) for verdict in VERDICTS)} |")
    print(f"| all | {' | '.join(map(str, totals.values()))} |\n")
    if seconds:
        not_proved, typical = sum(totals.values()) - totals["proved"], sorted(seconds)[len(seconds) // 2]
        print(f"Refuted: {len(seconds)} of the {not_proved} not proved again ({len(seconds) / not_proved:.1%}).")
        print(f"A refutation took {typical:.2f} s of processor time at the median, and {max(seconds):.1f} s at most.")


if __name__ == "__main__":
    main()
