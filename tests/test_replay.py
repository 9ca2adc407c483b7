"""Replay accepts the witnesses that real claims make, and rejects each of them once any part is tampered with."""

import ast
import copy
import importlib
import json
import subprocess
import sys
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

from verifier import replay
from verifier.gate.check import check_alone


@cache
def made(name):
    """The witness of a claim; or that of its near miss, if it is proved or `name` ends in "/variant"."""
    module, _, function = f"theorems.{name.removesuffix('/variant')}".rpartition(".")
    result, _ = check_alone(getattr(importlib.import_module(module), function))
    return json.dumps(result.witness if result.witness and "/" not in name else result.near_misses[0].witness)


def part(document, op):
    """The first term or formula `op` in the witness's formula."""
    waiting = [document["formula"]]
    for each in waiting:
        if isinstance(each, list) and each:
            if each[0] == op:
                return each
            waiting += each
    raise AssertionError(f"the witness has no {op}")


def entries(*vectors):
    return [(entry, -1) for vector in vectors for entry in vector]


def table(document, query, key="environment"):
    return document["environments"][query[key]]


def rejected(document):
    with pytest.raises(replay.Rejected):
        replay.check(document)


ROUNDING, PRODUCT, LONG_SHOT = "laws.theorem_01.as_printed", "laws.theorem_02.as_printed", "laws.theorem_03.as_printed"
KT, SUBSETS, TIME = "laws.example_01.dominance", "laws.definition_08.as_printed", "laws.example_04.exclusion_time"
CYCLE, PRIOR = "binarisation.theorem_10.finite_class", "binarisation.lemma_13.finite_class/variant"
KINDS = {
    "binarisation.lemma_02.joint": "P",
    "binarisation.proposition_09.pomdp": "chance",
    "binarisation.corollary_08.fixed_policy": "V",
    "binarisation.definition_06.as_printed": "is_environment",
    "binarisation.proposition_09.pomdp_value": "cases",
    "laws.theorem_02.switching": "dominates",
    "laws.example_03.exclusion_time": "chance_by",
    "laws.example_05.trap": "errors_end",
    CYCLE: "dominates",
    PRIOR: "exists_prior",
    ROUNDING: "errors",
    PRODUCT: "errors_end",
    LONG_SHOT: "errors_bounded",
    KT: "dominates_repeating",
    SUBSETS: "cases",
    TIME: "mean_time",
}


@pytest.fixture(params=KINDS)
def document(request):
    given = json.loads(made(request.param))
    part(given, KINDS[request.param])
    replay.check(given)
    return given


def test_the_opposite_formula(document):
    rejected({**document, "formula": ["not", document["formula"]]})


def test_a_false_assumption(document):
    rejected({**document, "assumptions": [*document["assumptions"], document["formula"]]})


def test_a_missing_machine_or_missing_rows(document):
    for kind, rows in ("environments", "steps"), ("policies", "act"):
        for name, given in document[kind].items():
            rejected({**document, kind: {key: other for key, other in document[kind].items() if key != name}})
            if json.dumps(name) in json.dumps([document["formula"], document["assumptions"]]):
                rejected({**document, kind: {**document[kind], name: {**given, rows: {}}}})


def test_every_probability_made_0(document):
    for given in document["environments"].values():
        for branch in (branch for rows in given["steps"].values() for row in rows.values() for branch in row):
            branch[2] = "0"
    rejected(document)


NUMBERS = {
    "a probability": ("binarisation.lemma_02.joint", lambda d: [(part(d, "P"), 2)]),
    "a conditional": ("binarisation.proposition_09.pomdp", lambda d: [(part(d, "chance"), 2)]),
    "a value": ("binarisation.corollary_08.fixed_policy", lambda d: [(part(d, "V"), 2)]),
    "a count of errors": (ROUNDING, lambda d: [(part(d, "errors"), 2)]),
    "a mean number of errors": (LONG_SHOT, lambda d: [(part(d, "expected_errors"), 2)]),
    "a mean time": (TIME, lambda d: [(part(d, "mean_time"), 2), *entries(part(d, "mean_time")[1]["visits"])]),
    "a chance by some step": ("laws.example_03.exclusion_time", lambda d: [(part(d, "chance_by"), 2)]),
    "an optimal value": (PRODUCT, lambda d: entries(part(d, "errors_end")[1]["optimal"])),
    "the agent's value": (LONG_SHOT, lambda d: entries(part(d, "errors_bounded")[1]["vector"])),
    "an expected visit": (LONG_SHOT, lambda d: entries(part(d, "expected_errors")[1]["visits"])),
    "a vector in an assumption": (PRODUCT, lambda d: entries(d["assumptions"][1][1][1]["vector"])),
    "the discount": (LONG_SHOT, lambda d: [(part(d, "errors_bounded")[1], "rate")]),
    "the factor of a cycle": (CYCLE, lambda d: [(part(d, "dominates"), 3)]),
    "a weight in the urn": (KT, lambda d: [(table(d, d["formula"][1], "upper")["urn"], r) for r in "01"]),
    "a row of the estimator": (
        KT,
        lambda d: [(rows["0"][0], 2) for rows in table(d, d["formula"][1], "upper")["steps"].values()],
    ),
    "a reward of the truth": (
        LONG_SHOT,
        lambda d: [(rows["safe"][0], 1) for rows in table(d, part(d, "errors_bounded")[1])["steps"].values()],
    ),
}


@pytest.mark.parametrize("what", NUMBERS)
@pytest.mark.parametrize("change", [Fraction(1, 7), Fraction(-1, 7)])
def test_a_changed_number(what, change):
    name, find = NUMBERS[what]
    document = json.loads(made(name))
    places = find(document)
    assert places
    for holder, key in places:
        before = holder[key]
        holder[key] = str(Fraction(before) + change)
        rejected(document)
        holder[key] = before
    replay.check(document)


def swap_agent(document):
    (agent,) = document["policies"].values()
    agent["act"] = {memory: {"B": "1"} for memory in agent["act"]}


CHANGES = {
    "the agent acts otherwise": (PRODUCT, swap_agent),
    "a greater ε": (PRODUCT, lambda d: d["formula"][1].update(epsilon="1/5")),
    "no cycle": (PRODUCT, lambda d: d["formula"][1]["cycle"].clear()),
    "a path from nowhere": ("laws.example_05.trap", lambda d: d["formula"][1]["path"].pop(0)),
    "a path cut short": ("laws.example_05.trap", lambda d: d["formula"][1]["path"].pop()),
    "errors that can stop, said not to": (LONG_SHOT, lambda d: part(d, "errors_bounded").__setitem__(0, "errors_end")),
    "a greater logarithm": (ROUNDING, lambda d: part(d, "log").__setitem__(1, "1/4")),
    "another event": (TIME, lambda d: part(d, "mean_time")[1]["until"].clear()),
    "a later step": ("laws.example_03.exclusion_time", lambda d: part(d, "chance_by")[1].update(steps=3)),
    "an empty loop": (CYCLE, lambda d: [side["loop"].clear() for side in d["formula"][1:3]]),
    "the sides of dominance swapped": (CYCLE, lambda d: d["formula"].insert(1, d["formula"].pop(2))),
    "no multipliers": (PRIOR, lambda d: d["formula"].__setitem__(3, ["0"] * len(d["formula"][3]))),
    "negated multipliers": (PRIOR, lambda d: d["formula"].__setitem__(3, [str(-Fraction(y)) for y in d["formula"][3]])),
    "a multiplier short": (PRIOR, lambda d: d["formula"][3].pop()),
    "a case left out": (SUBSETS, lambda d: d["formula"][3].pop(1)),
    "a case twice": (SUBSETS, lambda d: d["formula"][3].__setitem__(1, copy.deepcopy(d["formula"][3][0]))),
    "a case that holds": (SUBSETS, lambda d: d["formula"][3][1].__setitem__(1, ["and"])),
    "a map left out": ("binarisation.proposition_09.pomdp_value", lambda d: d["formula"][3].pop()),
    "an estimator with no urn": (KT, lambda d: table(d, d["formula"][1], "upper").pop("urn")),
    "a shorter horizon": ("binarisation.definition_06.as_printed", lambda d: d["formula"].__setitem__(2, 0)),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_changed_certificate(what):
    name, change = CHANGES[what]
    document = json.loads(made(name))
    change(document)
    rejected(document)


def test_replay_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(replay.__file__).read_text(encoding="utf-8"))))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {"." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)}
    assert "fractions" in imported
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names - {"importlib"}


def test_replay_runs_alone(tmp_path):
    script, good, bad = tmp_path / "replay.py", tmp_path / "good.json", tmp_path / "bad.json"
    script.write_bytes(Path(replay.__file__).read_bytes())
    good.write_text(made(LONG_SHOT))
    bad.write_text(made(LONG_SHOT).replace('"32"', '"33"'))
    runs = [
        subprocess.run([sys.executable, "-I", "-S", script, f], capture_output=True, text=True) for f in (good, bad)
    ]
    assert [(run.returncode, run.stdout) for run in runs] == [(0, f"{good}: holds\n"), (1, "")]
