"""State that lives outside Python's variables, or on the library's own objects."""

import os

from verifier import Policy, V, check, claim, from_history, iid

ALWAYS = Policy.always(0)


def test_a_machine_keeps_the_environment_variable_that_it_was_made_with(monkeypatch):
    monkeypatch.setenv("PAY", "0")

    @claim
    def both_pay_1(w):
        machines = []
        for pay in "01":
            os.environ["PAY"] = pay
            machines.append(from_history([0], lambda h, a: {(0, os.getenv("PAY")): 1}))
        yield V(machines[0], ALWAYS, 1, 1) == 1

    assert check(both_pay_1).verdict == "refuted"


def test_a_machine_may_not_read_a_file_that_the_claim_writes(tmp_path):
    file = tmp_path / "pay.txt"
    file.write_text("1")

    @claim
    def pays_1(w, writes=False):
        mu = from_history([0], lambda h, a: {(0, file.read_text()): 1})
        if writes:
            file.write_text("1")
        yield V(mu, ALWAYS, 1, 1) == 1

    assert check(pays_1).verdict == "proved"
    result = check(claim(lambda w: pays_1.body(w, True)))
    assert (result.verdict, "pay.txt" in result.reason) == ("error", True)


def test_an_attribute_on_a_machine_does_not_reach_the_next_case():
    mu = iid({0: {1: 1}})

    @claim
    def always_marked(w):
        if w.choice("first", (True, False)):
            mu.marked = 1
        yield V(mu, ALWAYS, 1, 1) == getattr(mu, "marked", 0)

    assert check(always_marked).verdict == "refuted"


def test_a_function_keeps_the_attribute_that_it_was_made_with():
    @claim
    def first_pays_1(w):
        mu, machines = iid({0: {1: 1}}), []
        for pay in 0, 1:
            mu.bonus = pay
            machines.append(from_history([0], lambda h, a: {(0, mu.bonus): 1}))
        yield V(machines[0], ALWAYS, 1, 1) == 1

    assert check(first_pays_1).verdict == "refuted"
