"""Policies in JSON: a table on the last observation, stages of such tables, or a finite controller."""

import os
from collections.abc import Callable, Collection, Hashable
from pathlib import Path
from typing import Any

from verifier.core.controller import Schedule, Stage
from verifier.core.history import BLANK
from verifier.core.policy import Policy
from verifier.errors import InputError
from verifier.formats.document import Document, Node
from verifier.formats.model import Model, Name, as_name
from verifier.formats.source import MAX_SIZE, quoted, read_text

OTHERWISE = "*"
_ACTION = "an action of this model"


def load_policy(path: str | os.PathLike[str], model: Model) -> Policy:
    """The policy in a file, checked against the names of `model`."""
    plan = load_plan(path, model)
    return plan.policy(Path(path).stem) if isinstance(plan, Schedule) else plan


def load_plan(path: str | os.PathLike[str], model: Model) -> Schedule | Policy:
    """As `load_policy`, but stages stay data."""
    root = Document(read_text(Path(path), MAX_SIZE), str(path)).root
    keys = dict(root.members())
    if "nodes" in keys:
        return _controller(root.fields(("format", "start", "nodes"), ("description",)), model)
    if "stages" not in keys:
        act = _acts(root, root.fields(("format", "act"), ("first", "description")), model, True)
        return Policy.stationary(act.__getitem__, name=Path(path).stem)
    if not (listed := root.fields(("format", "stages"), ("description",))["stages"].items()):
        raise keys["stages"].error("expected at least one stage")
    stages: list[Stage] = []
    for node in listed:
        fields = node.fields(("act",) if node is listed[-1] else ("steps", "act"), () if stages else ("first",))
        steps = 1 if node is listed[-1] else as_name(fields["steps"].text("a number of steps").removesuffix(".0"))
        if not isinstance(steps, int) or not steps:
            raise fields["steps"].error("expected a whole number of steps, above 0")
        stages.append(Stage(steps, _acts(node, fields, model, not stages)))
    return Schedule(stages)


class _Acts(dict[Any, Any]):
    """What to do on each observation. A state that allows one action needs no entry."""

    def __init__(self, table: dict[Any, object], node: Node, model: Model) -> None:
        super().__init__(table)
        self._node, self._model = node, model

    def __missing__(self, seen: Any) -> object:
        if len(allowed := self._model.offered.get(seen, ())) == 1:
            return allowed[0]
        return _look_up(self, seen, self._node, "observation")


def _acts(owner: Node, fields: dict[str, Node], model: Model, opening: bool) -> _Acts:
    actions = set(model.actions)

    def choice(node: Node) -> Any:
        return node.distribution(actions, _ACTION) if node.is_object else node.name(actions, _ACTION)

    act = _table(fields["act"], model, choice)
    if "first" in fields:
        if model.observations is None:
            raise fields["first"].error("an MDP shows its start state, so 'act' gives the first action too")
        act[BLANK] = choice(fields["first"])
    elif opening and model.observations is not None and OTHERWISE not in act:
        raise owner.error("give 'first', the action taken before anything is observed")
    if model.terminal is not None and OTHERWISE not in act:
        act.setdefault(model.terminal, (model.allowed(model.terminal) or model.actions)[0])
    return _Acts(act, fields["act"], model)


def _table(node: Node, model: Model, read: Callable[[Node], object]) -> dict[Hashable, object]:
    """An entry for each observation: by name, or in a list in the model's order."""
    names = model.observations or model.states
    if isinstance(node.value, list):
        if len(node.value) != len(listed := [name for name in names if name != model.terminal]):
            raise node.error(f"the list needs {len(listed)} entries, and has {len(node.value)}")
        return dict(zip(listed, map(read, node.items()), strict=True))
    known, what = model.percepts, "an observation" if model.observations else "a state"
    return {
        key if key == OTHERWISE else entry.name(known, f"{what} of this model", key): read(entry)
        for key, entry in node.members()
    }


def _look_up(table: dict[Hashable, object], key: object, node: Node, what: str) -> object:
    if key not in table and OTHERWISE not in table:
        raise node.error(f'the policy has no entry for the {what} {quoted(key)}; add one, or "{OTHERWISE}"')
    return table[key] if key in table else table[OTHERWISE]


def _controller(fields: dict[str, Node], model: Model) -> Policy:
    nodes = {as_name(key): node.fields(("act", "next")) for key, node in fields["nodes"].members()}
    actions = set(model.actions)
    act = {name: node["act"].distribution(actions, _ACTION) for name, node in nodes.items()}
    moves = {name: _table(node["next"], model, lambda entry: _target(entry, nodes)) for name, node in nodes.items()}
    for name, table in moves.items():
        if model.terminal is not None and OTHERWISE not in table:
            table.setdefault(model.terminal, name)

    def update(memory: Name, _action: Name, observation: Name, shown: object) -> Any:
        place = nodes[memory]["next"]
        if not isinstance(target := _look_up(moves[memory], observation, place, "observation"), dict):
            return target
        if shown is BLANK:
            raise InputError("the policy reads rewards, and is shown none; give --sees bit or --sees reward")
        return _look_up(target, shown, place, "reward")

    start = fields["start"]
    if model.observations is None and not isinstance(start.value, str):
        first = _table(start, model, lambda entry: entry.name(nodes, "a node"))
    else:
        first = {OTHERWISE: start.name(nodes, "a node")}
    name = Path(start.document.file).stem
    return Policy(act.__getitem__, update, lambda seen: _look_up(first, seen, start, "state"), name=name)


def _target(entry: Node, nodes: Collection[Name]) -> object:
    """A node, or one for each reward shown."""
    if not entry.is_object:
        return entry.name(nodes, "a node")
    targets = {}
    for key, node in entry.members():
        reward = key if key == OTHERWISE else Node(node.document, key, entry, node.rank - 1).scalar()
        if reward in targets:
            raise node.error(f"the reward {reward} is given twice")
        targets[reward] = node.name(nodes, "a node")
    return targets
