"""The laws of a witness's agents, and what they decided, as small tables."""

from collections.abc import Iterator
from typing import Any

from verifier.report.notation import Notation
from verifier.report.symbols import Line, Maths, commas, figure, fill, name
from verifier.report.tables import Table, Witness, called, capped, letter, without
from verifier.report.verdicts import counted

Agent = dict[str, Any]


def agents(witness: Witness, notation: Notation) -> Iterator[Line | Table]:
    """Each set of laws once, and then each agent's decisions."""
    listed: dict[str, Agent] = witness.get("inputs", {}).get("agents", {})
    seen = []
    for agent in listed.values():
        if agent["laws"] not in seen:
            seen.append(agent["laws"])
            yield _laws(agent)
    for key, agent in listed.items():
        yield _decisions(agent, witness["policies"][key]["act"], called(witness, "policies", key, notation))
    for agent in list(listed.values())[:1]:
        if left_out := agent["size"] - len(agent["laws"]):
            yield [f"The agent has {counted(left_out, 'more law')}."]
        if len(observed := agent["features"]) > 1:
            yield ["The features are ", commas(map(name, observed)), "; all but the reward make up the observation."]


def _symbol(agent: Agent, i: int) -> Maths:
    is_background = i < len(agent["laws"]) and agent["laws"][i]["name"] == "background"
    return name("P" if is_background else f"tau_{i + 1}")


def _prediction(features: list[str], chances: list[tuple[list[str], str]]) -> Line:
    def one(parts: list[Maths]) -> Maths:
        return fill("(#)", "(#)", commas(parts)) if parts[1:] else parts[0]

    options = [
        one(list(map(letter, values)))
        if p == "1"
        else fill(r"#\ [#]", "# [#]", one(list(map(letter, values))), figure(p))
        for values, p in chances[:6]
    ]
    return [fill("# = #", "# = #", one(list(map(name, features))), commas(options)), *[" …"] * bool(chances[6:])]


def _laws(agent: Agent) -> Table:
    rows: list[list[Line]] = []
    contexts = list(dict.fromkeys(law["context"] for law in agent["laws"] if law["context"]))
    for i, law in enumerate(agent["laws"]):
        if law["rows"] is None:
            rows.append([[_symbol(agent, i)], [law["context"] or "any"], ["any"], [law["name"] or "not listed"]])
        for value, action, features, chances in law["rows"] or ():
            where: Line = [f"{law['context']}: "] * bool(contexts[1:]) + [letter(value)] if value else ["any"]
            taken: Line = [letter(action)] if action else ["any"]
            rows.append([[_symbol(agent, i)], where, taken, _prediction(features, chances)])
    head = ["law", "context", "action", "prediction" + " [probability]" * _random(agent)]
    title: Line = ["Laws" + " and background" * any(law["name"] == "background" for law in agent["laws"])]
    title += [f" (context: {contexts[0]})"] if len(contexts) == 1 and not _is_constant(agent) else []
    return capped(title, *without(head, rows, ["context"] * _is_constant(agent)))


def _random(agent: Agent) -> bool:
    return any(chances[1:] for law in agent["laws"] for *_, chances in law["rows"] or ())


def _is_constant(agent: Agent) -> bool:
    """Whether no law tells one context from another."""
    values = {row[0] for law in agent["laws"] for row in law["rows"] or [["endless"], [None]]} - {None}
    return len(values | {x for decision in agent["decisions"] for x in decision["context"]}) <= 1


def _alive(agent: Agent, alive: list[int]) -> Line:
    return [commas(_symbol(agent, i) for i in alive)] if 0 < len(alive) <= 8 else [f"{len(alive)} of {agent['size']}"]


def _decisions(agent: Agent, acts: dict[str, dict[str, str]], symbol: Line) -> Table:
    rows: list[list[Line]] = [
        [
            [commas(map(letter, decision["context"]))] if decision["context"] else [],
            _alive(agent, decision["alive"]),
            [figure(decision["value"])] if decision["value"] else [],
            [commas(map(letter, acts[decision["memory"]]))],
        ]
        for decision in agent["decisions"]
    ]
    head = ["context", "laws left", "optimistic value", "action"]
    return capped(["Decisions of ", *symbol], *without(head, rows, ["context"] * _is_constant(agent)))
