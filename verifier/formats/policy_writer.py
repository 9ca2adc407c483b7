"""A policy that a solver found, as a policy file."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from verifier.core.controller import Controller, Node, Schedule
from verifier.core.history import BLANK
from verifier.errors import InputError
from verifier.formats.document import FORMAT
from verifier.formats.model import Model
from verifier.formats.policy_file import OTHERWISE


def write_policy(plan: Schedule | Controller, model: Model, description: str) -> str:
    """The text of the file, with a line for each stage or node."""
    head = f'{{"format": {FORMAT}, "description": {json.dumps(description)},\n'
    if isinstance(plan, Controller):
        if OTHERWISE in (model.observations or ()):
            raise InputError(f"a policy file cannot name the observation {OTHERWISE}; rename it")
        nodes = (
            f'"{i}": {json.dumps(_node(i, node))}' for i, node in enumerate(plan.nodes or [Node(model.actions[0], {})])
        )
        return f'{head} "start": {next(iter(plan.start.values()), 0)}, "nodes": {{\n{_lines(nodes)}}}}}\n'
    *first, last = ({"steps": steps, "act": _table(act, model)} for steps, act in plan.stages)
    if not first:
        return f'{head} "act": {json.dumps(last["act"], indent=2)}}}\n'
    return f'{head} "stages": [\n{_lines(map(json.dumps, [*first, {"act": last["act"]}]))}]}}\n'


def _lines(texts: Iterable[str]) -> str:
    return ",\n".join(f"  {text}" for text in texts)


def _table(act: Mapping[Any, object], model: Model) -> dict[str, Any]:
    return {str(state): act[state] for state in model.states if state in act}


def _node(own: int, node: Node) -> dict[str, Any]:
    """A percept that the policy never meets from its start leaves the node as it is."""
    table: dict[str, Any] = {}
    for (observation, shown), target in node.following.items():
        if shown is BLANK:
            table[str(observation)] = target
        else:
            table.setdefault(str(observation), {OTHERWISE: own})[str(shown)] = target
    return {"act": node.action, "next": table | {OTHERWISE: own}}
