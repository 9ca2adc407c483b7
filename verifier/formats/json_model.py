"""exactrl's own model format: exact JSON, which may hold symbols."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import Any

from verifier.analysis.visibility import SIGHTS, Rescaling
from verifier.core.unfolding import limits
from verifier.formats.document import FORMAT, Document, Node
from verifier.formats.expression import SYMBOL
from verifier.formats.model import Entry, Model, Name, as_name
from verifier.formats.source import MAX_SIZE, ROW, quoted, too_large
from verifier.formats.tables import Repairs
from verifier.scalars.symbolic import Scalar, is_number, variables

_REQUIRED = "format", "actions", "start", "transitions"
_OPTIONAL = "name", "description", "symbols", "discount", "observations", "semimeasure", "terminal"
_FROM_BINARISING = "sees", "rescaling", "repairs"


def read_json_model(text: str, file: str, max_size: int = MAX_SIZE) -> Model:
    """The model that `text` describes. `file` names it in errors."""
    document = Document(text, file)
    repairs = document.repairs = Repairs()
    fields = document.root.fields(_REQUIRED, _OPTIONAL + _FROM_BINARISING)

    def optional(key: str, read: Callable[[Node], object], default: object = None) -> Any:
        return read(fields[key]) if key in fields else default

    symbols = document.symbols = optional("symbols", lambda node: dict.fromkeys(map(_symbol, node.items())), {})
    actions, observations = _names(fields["actions"]), optional("observations", _names)
    partial = optional("semimeasure", _flag, False)
    table = {as_name(key): node for key, node in fields["transitions"].members()}
    rows: dict[tuple[Name, Name], list[Entry]] = {}
    offered: dict[Name, Sequence[Name]] = {}
    size = 0
    for done, (state, node) in enumerate(table.items()):
        limits.get().progress("reading states", done, len(table))
        given = {row.name(actions, "an action of this model", key): row for key, row in node.members()}
        allowed = tuple(action for action in actions if action in given)
        if len(allowed) < len(actions):
            if observations and allowed:
                missing = next(action for action in actions if action not in given)
                raise node.error(
                    f"the state {quoted(state)} has no row for the action {quoted(missing)}; a POMDP's agent does not"
                    " see the state, so each state has every action, or none"
                )
            if observations:
                rows |= {(state, action): [] for action in actions}
            else:
                offered[state] = allowed
        for action in allowed:
            branches = given[action].items()
            if (size := size + ROW + len(branches)) > max_size:
                raise too_large(file, "the transitions", max_size)
            row = [_entry(branch, table, observations) for branch in branches]
            title = f"the row of state {quoted(state)} and action {quoted(action)}"
            chances = given[action].probabilities((branch.items()[0] for branch in branches), title, partial)
            rows[state, action] = [(o, r, p, to) for (o, r, _, to), p in zip(row, chances, strict=True)]
    start = fields["start"].distribution(table, "a state of this model", partial)
    return Model(
        name=optional("name", Node.text, PurePath(file).stem),
        states=tuple(table),
        actions=tuple(actions),
        observations=observations and tuple(observations),
        start=start,
        row=lambda state, action: rows[state, action],
        written_discount=optional("discount", _discount),
        repairs=optional("repairs", lambda node: tuple(map(Node.text, node.items())), ()) + repairs.summary(),
        terminal=optional("terminal", lambda node: node.name(table, "a state of this model")),
        offered=offered,
        sees=optional("sees", lambda node: node.name(SIGHTS, "nothing, bit or reward"), "nothing"),
        rescaling=optional("rescaling", _rescaling),
        symbols=tuple(symbols),
        reward_symbols=frozenset(v.name for v in variables(entry[1] for row in rows.values() for entry in row)),
    )


def _symbol(node: Node) -> str:
    if not SYMBOL.fullmatch(name := node.text("a name")):
        raise node.error(f"{quoted(name)} cannot be a symbol: use letters, digits and _, and start with a letter")
    return name


def _names(node: Node) -> dict[Name, None]:
    names = dict.fromkeys(as_name(item.text("a name")) for item in node.items())
    if not names or len(names) < len(node.value):
        raise node.error("expected at least one name, and none twice")
    return names


def _flag(node: Node) -> bool:
    if not isinstance(node.value, bool):
        raise node.error("expected true or false")
    return node.value


def _discount(node: Node) -> Scalar:
    if is_number(discount := node.scalar()) and not 0 <= discount <= 1:
        raise node.error(f"the discount {discount} is not between 0 and 1")
    return discount


def _rescaling(node: Node) -> Rescaling:
    fields = node.fields(("low", "high"))
    low, high = fields["low"].scalar(), fields["high"].scalar()
    if not (is_number(low) and is_number(high) and low <= high):
        raise node.error("low and high must be numbers, in that order")
    return Rescaling(low, high)


def _entry(node: Node, states: dict[Name, Any], observations: dict[Name, None] | None) -> Entry:
    parts = node.items()
    if len(parts) != (4 if observations else 3):
        last = ", observation]" if observations else '], since the model lists no "observations"'
        raise node.error(f"expected [probability, next state, reward{last}")
    successor = parts[1].name(states, "a state of this model")
    observation = parts[3].name(observations, "an observation of this model") if observations else successor
    return observation, parts[2].scalar(), parts[0].scalar(), successor


def write_json_model(model: Model) -> str:
    """A model without symbols or missing mass, a row to a line."""
    environment, width = model.environment, 4 if model.observations else 3

    def block(pairs: Iterable[tuple[object, str]], indent: str) -> str:
        lines = ",\n".join(f"{indent}  {json.dumps(str(key))}: {text}" for key, text in pairs)
        return f"{{\n{lines}\n{indent}}}"

    def row(state: Name, action: Name) -> str:
        branches = environment._branches(state, action)
        return json.dumps([[str(b.probability), b.state, str(b.reward), b.observation][:width] for b in branches])

    head = {
        "format": FORMAT,
        "name": model.name,
        "discount": None if model.discount is None else str(model.discount),
        "sees": model.sees,
        "rescaling": model.rescaling and {key: str(end) for key, end in model.rescaling._asdict().items()},
        "repairs": model.repairs,
        "actions": list(model.actions),
        "observations": model.observations and list(model.observations),
        "terminal": model.terminal,
        "start": {str(start.state): str(start.weight) for start in environment.start},
    }
    rows = []
    for done, state in enumerate(model.states):
        limits.get().progress("writing states", done, len(model.states))
        rows.append((state, block(((action, row(state, action)) for action in model.allowed(state)), "    ")))
    pairs = [(key, json.dumps(value)) for key, value in head.items() if value is not None]
    return block([*pairs, ("transitions", block(rows, "  "))], "") + "\n"
