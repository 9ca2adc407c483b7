"""Policies in JSON: a table on the last observation, or a finite controller."""

import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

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
    return read_policy(read_text(Path(path), MAX_SIZE), str(path), model)


def read_policy(text: str, file: str, model: Model) -> Policy:
    """The policy that `text` describes. `file` names it in errors."""
    root = Document(text, file).root
    if "nodes" in dict(root.members()):
        return _controller(root.fields(("format", "start", "nodes"), ("description",)), model)
    fields = root.fields(("format", "act"), ("first", "description"))
    actions = set(model.actions)
    act = _table(fields["act"], model, lambda node: node.distribution(actions, _ACTION))
    if "first" in fields:
        if model.observations is None:
            raise fields["first"].error("an MDP shows its start state, so 'act' gives the first action too")
        act[BLANK] = fields["first"].distribution(actions, _ACTION)
    elif model.observations is not None and OTHERWISE not in act:
        raise root.error("give 'first', the action taken before anything is observed")
    if model.terminal is not None and OTHERWISE not in act:
        act.setdefault(model.terminal, model.actions[0])
    return Policy.stationary(lambda seen: _look_up(act, seen, fields["act"], "observation"), name=Path(file).stem)


def _table(node: Node, model: Model, read: Callable[[Node], Any]) -> dict[Any, Any]:
    """An entry for each observation: by name, or in a list in the model's order."""
    names = model.observations or model.states
    if isinstance(node.value, list):
        if len(node.value) != len(listed := [name for name in names if name != model.terminal]):
            raise node.error(f"the list needs {len(listed)} entries, and has {len(node.value)}")
        return dict(zip(listed, map(read, node.items()), strict=True))
    known, what = {*names, OTHERWISE}, "an observation" if model.observations else "a state"
    return {entry.name(known, f"{what} of this model", key): read(entry) for key, entry in node.members()}


def _look_up(table: dict[Any, Any], key: Any, node: Node, what: str) -> Any:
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

    def update(memory: Name, _action: Name, observation: Name, shown: Any) -> Any:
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


def _target(entry: Node, nodes: Collection[Name]) -> Any:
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
