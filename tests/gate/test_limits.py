"""What must not depend on the machine's load, on the length of users' text, or on an earlier check."""

import itertools
import json
import sys
import threading

import pytest

from verifier import check, claim, term
from verifier.decide import clock
from verifier.gate.clipping import MAX_TEXT, clipped


@claim
def power_mean(w):
    x = [w.real(f"x{i}", at_least=0) for i in range(3)]
    yield sum(x) ** 7 <= 729 * sum(a**7 for a in x)


def test_waiting_for_a_busy_processor_costs_no_proof(monkeypatch):
    """The processor's clock stands still, while the wall clock runs far past the cap."""
    monkeypatch.setattr(clock, "SECONDS", 1e-6)
    monkeypatch.setattr(clock, "process_time", lambda: 0)
    result = check(power_mean)
    assert result.verdict == "proved" and "processor time" not in result.reason


def test_a_cap_on_time_that_is_reached_says_so(monkeypatch):
    import z3

    def endless(solver):
        stopped = threading.Event()
        while not interruptions:
            stopped.wait(0.001)
        interruptions.clear()
        return z3.unknown

    interruptions = []
    monkeypatch.setattr(clock, "process_time", itertools.count(step=10).__next__)
    monkeypatch.setattr(z3.Solver, "interrupt", lambda solver: interruptions.append(solver))
    monkeypatch.setattr(z3.Solver, "check", endless)
    result = check(power_mean)
    assert result.verdict == "undecided" and "z3 was stopped at its cap of 4 s of processor time" in result.reason


def test_check_leaves_the_interpreters_limit_on_digits_alone():
    @claim
    def huge(w):
        yield term(10**5000) < 0

    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(700)
    try:
        assert (check(huge).verdict, sys.get_int_max_str_digits()) == ("refuted", 700)
    finally:
        sys.set_int_max_str_digits(before)


def test_long_texts_stay_apart_and_keep_their_ends():
    one, other = (clipped(f"start{'x' * 9000}{middle}{'x' * 9000}end") for middle in "ab")
    assert one != other and len(one) <= MAX_TEXT and clipped(one) == one
    assert one.startswith("start") and one.endswith("end") and "left out" in one


def test_no_text_of_the_users_makes_a_huge_report(project):
    claims = """
        from verifier import Paper, Plot
        __doc__ = LONG = "β word " * 150_000

        @claim(source=Paper(LONG, LONG).item(LONG), unchecked=LONG, fails_if={LONG: {}})
        def raises(w):
            raise ValueError(LONG)
        raises.body.__doc__ = LONG

        @claim(plot=lambda: Plot(LONG, LONG, LONG, {LONG: [(0, 1)]}))
        def holds(w):
            w.choice("word", [LONG])
            yield w.real(LONG, 0, 1) <= 1

        @claim
        def fails(w):
            w.choice("word", [LONG])
            yield w.real(LONG, 0, 1) < 1
    """
    project.write("c.py", claims)
    project.write("d.py", "raise SyntaxError('x' * 1_000_000)\n")
    code, results = project.verify("c.py", "d.py")
    verdicts = {id: result["verdict"] for id, result in results.items()}
    assert (code, verdicts) == (1, {"c.raises": "error", "c.holds": "proved", "c.fails": "refuted", "d": "error"})
    assert results["c.raises"]["reason"].endswith("(c.py, line 8)")
    sizes = {name: len(content) for name, content in project.files().items() if name.count("/") == 0}
    assert max(sizes.values()) < 900_000, sizes
    assert json.loads(project.files()["witnesses/c.fails.json"])
    assert project.run("replay", "build/witnesses/c.fails.json").returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="its paths are short")
def test_a_long_temporary_folder_works_and_is_the_claims_own(project):
    (folder := project.folder / ("t" * 150)).mkdir()
    body = "@claim\ndef own(w):\n    import tempfile\n    yield term(len(tempfile.gettempdir())) > 150\n"
    project.write("c.py", body)
    assert project.verdicts("c.py", TMPDIR=str(folder)) == (0, {"c.own": "proved"})
