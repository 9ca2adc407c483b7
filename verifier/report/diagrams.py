"""State diagrams of MDPs, and history DAGs, in TikZ. They are laid out here, so TeX only draws."""

from itertools import groupby
from typing import Any

from verifier.prove.result import Finding
from verifier.report.drawn import Diagram
from verifier.report.notation import Notation
from verifier.report.prose import line, prose
from verifier.report.symbols import Maths, commas, figure, fill
from verifier.report.tables import letter
from verifier.report.tex import Latex
from verifier.report.trees import CHARACTER, Picture

APART, ABOVE, ROW = 125, 50, 30
"""In points: between two states, between a state and its actions, and between two nodes of one time."""


def state_diagram(mdp: Diagram) -> Picture:
    """States in a row, and each action in a box above or below its state, with an arrow to each next state."""
    commands = [
        rf"\node[exactrl state] (s{i}) at ({APART * i},0) {{{line(letter(state))}}};"
        for i, state in enumerate(mdp.states)
    ]
    for i, k, action, reward, chances in mdp.moves:
        box, side = f"a{i}-{k}", -1 if k % 2 else 1
        words = fill(r"a{=}#,\ r{=}#", "a=#, r=#", letter(action), figure(reward))
        commands.append(rf"\node[exactrl action] ({box}) at ({APART * i},{side * ABOVE}) {{{line(words)}}};")
        commands.append(rf"\draw[exactrl edge,densely dotted] (s{i}) -- ({box});")
        for j, p in enumerate(chances):
            if p != "0":
                route = f"to[bend {'left' if side > 0 else 'right'}=50]" if i == j else "--"
                label = (
                    f"node[exactrl label,pos={0.5 if i == j else 0.28 / abs(i - j) ** 0.5:.2f}] {{{line(figure(p))}}}"
                )
                commands.append(rf"\draw[exactrl edge,-latex] ({box}) {route} {label} (s{j});")
    return Picture(line(mdp.table.title), Latex("\n".join(commands)))


def history_dags(panels: list[dict[str, Any]]) -> list[Picture]:
    """Each DAG of a claim, growing to the right with one column for each time."""
    steps = [edge[2] for panel in panels for edge in panel["edges"]]
    varied = [at for at in (0, 1) if {step[at] for step in steps} - {"0"}] + [2]
    return [Picture(prose(panel["title"][:60]), _dag(panel, varied)) for panel in panels]


def _dag(panel: dict[str, Any], varied: list[int]) -> Latex:
    notation = Notation(Finding())
    times, nodes = [time for time, _ in panel["nodes"]], [notation(tree) for _, tree in panel["nodes"]]
    labels: dict[tuple[int, int], list[Maths]] = {}
    stem = ",".join("aor"[at] for at in varied)
    for tail, head, step, chance in panel["edges"]:
        parts = commas(letter(step[at]) for at in varied), notation(chance)
        labels.setdefault((tail, head), []).append(fill(stem + r"{=}#\colon #", stem + "=#: #", *parts))
    commands, x, before = [], 0.0, 0.0
    for time, run in groupby(range(len(nodes)), times.__getitem__):
        layer = list(run)
        half = CHARACTER * max(nodes[n].width for n in layer) / 2 + 4
        into = [label.width for (_, head), listed in labels.items() if times[head] == time for label in listed]
        x, before = x + before + CHARACTER * max(into, default=0) + 22 + half, half
        for place, n in enumerate(layer):
            y = ROW * (len(layer) - 1 - 2 * place) * 0.7
            commands.append(rf"\node[exactrl history] (n{n}) at ({x:.1f},{y:.1f}) {{{line(nodes[n])}}};")
    for (tail, head), listed in labels.items():
        words = r"\\".join(line(label) for label in listed[:4]) + r"\\$\cdots$" * bool(listed[4:])
        label = f"node[exactrl label,align=center] {{{words}}}"
        commands.append(rf"\draw[exactrl edge,-latex] (n{tail}.east) -- {label} (n{head}.west);")
    return Latex("\n".join(commands))
