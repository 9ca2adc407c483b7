import pytest

from verifier.prove.result import NearMiss, Result
from verifier.report import findings
from verifier.report.graph import graph
from verifier.report.standing import Standing, groups


def about(item, name, verdict="proved", rests_on=(), paper="A Paper", **fields):
    fields.setdefault("expected", verdict if verdict == "refuted" else "proved")
    fields.setdefault("strength", "bounded" if verdict == "proved" else None)
    source = {"paper": paper, "authors": "", "item": item, "rests_on": list(rests_on)}
    return Result(id=name, verdict=verdict, source=source, **fields)


def refuted(item, name, fault):
    return about(item, name, "refuted", fault=fault)


def standings(*results):
    return {item.name: item.standing for group in groups(results) for item in group.items}


T = "Theorem 1"


@pytest.mark.parametrize(
    ("results", "standing"),
    [
        ([about(T, "a")], Standing.STANDS),
        ([refuted(T, "a", "false result")], Standing.FALLS),
        ([refuted(T, "a", "false result"), about(T, "b", repairs=["a"])], Standing.FALLS),
        ([refuted(T, "a", "false result"), about(T, "b")], Standing.FALLS_IN_PART),
        ([refuted(T, "t.as_printed", "false result"), about(T, "b")], Standing.FALLS),
        ([about(T, "a", "refuted", fault="false result", cites=["b"]), about(T, "b")], Standing.FALLS),
        ([refuted(T, "a", "missing hypothesis"), refuted(T, "c", "slip"), about(T, "b")], Standing.NEEDS),
        ([refuted(T, "a", "slip")], Standing.SLIP),
        ([refuted(T, "a", "slip"), about(T, "b", repairs=["a"])], Standing.REPAIRED),
        ([refuted(T, "a", "slip"), refuted(T, "c", "slip"), about(T, "b", repairs=["a"])], Standing.SLIP),
        ([refuted(T, "a", "slip"), about(T, "b", "undecided", repairs=["a"])], Standing.OPEN),
        ([about(T, "b", repairs=["not.in.this.run"])], Standing.REPAIRED),
        ([refuted(T, "a", "reading"), about(T, "b")], Standing.READING),
        ([refuted(T, "a", "reading")], Standing.MISREAD),
        ([refuted(T, "a", None)], Standing.ANSWER),
        ([about(T, "a"), about(T, "b", "error")], Standing.OPEN),
        ([about(T, "a", "refuted", expected="proved")], Standing.SURPRISE),
        ([about(T, "a", expected="refuted", fault="false result")], Standing.SURPRISE),
        ([about(T, "a", "undecided", expected="refuted", fault="false result")], Standing.OPEN),
        ([about(T, "a", near_misses=[NearMiss(verdict="proved")])], Standing.SURPRISE),
    ],
)
def test_a_standing_says_no_more_than_the_verdicts(results, standing):
    assert standings(*results) == {T: standing}


def test_a_theorem_that_mends_a_definition_is_linked_to_its_slip():
    (paper,) = groups(
        [
            about("Theorem 7", "identity"),
            about("Theorem 7", "mended", repairs=["printed"], strength="universal"),
            refuted("Definition 6", "printed", "slip"),
        ]
    )
    definition, theorem = paper.items
    assert (definition.standing, theorem.standing) == (Standing.SLIP, Standing.REPAIRED)
    assert theorem.mends == [definition]
    assert theorem.strengths == ["universal"]
    assert findings.detail(theorem, paper) == f"see Definition~{findings.link(definition.anchor, '6')}"


def test_a_bounded_repair_is_not_worded_as_a_theorem():
    (paper,) = groups([refuted(T, "a", "slip"), about(T, "b", repairs=["a"])])
    assert "as far as checked" in findings.sentences(paper)
    (paper,) = groups([refuted(T, "a", "false result"), about(T, "b", repairs=["a"], strength="instance")])
    assert "checked on listed cases" in findings.sentences(paper) and "proved" not in findings.sentences(paper)


@pytest.mark.parametrize(
    "names",
    [
        ["Definition 1", "Lemma 2", "Theorem 4", "Corollary 8", "Lemma 11", "Section 6.1", "A remark"],
        ["Definition 1", "Definition 10", "Theorem 1", "Theorem 2"],
        ["Lemma 2.9", "Theorem 2.10", "Lemma 3.1"],
    ],
)
def test_items_are_in_the_order_of_their_numbers(names):
    assert list(standings(*(about(name, name) for name in reversed(names)))) == names


def test_two_papers_may_number_alike():
    papers = groups([about(name, paper + name, paper=paper) for paper in "XY" for name in (T, "Lemma 2")])
    assert [(paper.title, len(paper.items)) for paper in papers] == [("X", 2), ("Y", 2)]


def test_the_graph_puts_each_item_after_what_it_uses_and_survives_a_circle():
    results = [
        about("Lemma 1", "a", rests_on=["Lemma 3", "Lemma 99"]),
        about("Lemma 2", "b", rests_on=["Lemma 1"]),
        about("Lemma 3", "c", rests_on=["Lemma 2"]),
        about("Lemma 4", "d", cites=["c", "b"]),
        about("Lemma 5", "e"),
    ]
    drawn = graph(groups(results)[0].items)
    places = {item.name: (column, row) for item, column, row in drawn.nodes}
    assert sorted(places) == ["Lemma 1", "Lemma 2", "Lemma 3", "Lemma 4"]
    assert len(set(places.values())) == len(drawn.arrows) == 4
    assert all(route[0][0] < route[-1][0] for route in drawn.arrows)
