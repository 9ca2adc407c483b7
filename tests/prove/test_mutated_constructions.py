"""Constructions changed at random. Whatever the provers say of one must agree with replay at random rational points."""

import random
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from verifier import AsIf, P, Scope, Transformed, V, Vstar, chance, check, claim, replay
from verifier.language.cases import Case
from verifier.language.stores import Numbers
from verifier.refute.witness import witness
from verifier.scalars import tape
from verifier.tracing.tracer import Tracer

NARROW = Scope(actions=1, observations=1, rewards=2, horizon=2, history=1)
WIDE = Scope(actions=3, observations=3, rewards=5, horizon=3, history=2)

MEANS = (lambda b: b.reward, lambda b: b.reward, lambda b: b.reward * b.reward, lambda b: 1 - b.reward)
KEPT = (
    lambda b: 1,
    lambda b: 1,
    lambda b: Fraction(1, 2),
    lambda b: int(b.action != 2),
    lambda b: int(b.observation != 2),
)
SEEN = (lambda b: b.observation, lambda b: b.observation, lambda b: 0, lambda b: (b.observation, b.shown))
MEMORIES = (None, None, lambda b: b.observation, lambda b: 1 - b.memory, lambda b: min(b.memory + 1, 2))


def mutant(mean, kept, seen, remember, as_if, blind_mu, blind_pi, question, relation):
    def rule(b):
        paid = mean(b) if remember != MEMORIES[-1] or b.memory < 2 else 0
        memory = remember(b) if remember else None
        yield b.but(reward=1, chance=paid * kept(b), observation=seen(b), memory=memory)
        yield b.but(reward=0, chance=(1 - paid) * kept(b), observation=seen(b), memory=memory)

    def body(w):
        mu, pi = (
            w.environment("mu", semimeasure=True, reads_rewards=not blind_mu),
            w.policy("pi", reads_rewards=not blind_pi),
        )
        nu = Transformed(mu, rule, memory=0) if remember else AsIf(mu, rule) if as_if else Transformed(mu, rule)
        if question == "mass":
            h, a = w.history("h", rewards=(0, 1)), w.action("a")
            left, right = chance(nu, h, a), chance(mu, h, a)
        elif question == "joint":
            h = w.history("h", rewards=(0, 1))
            left, right = P(nu, h), P(mu, h)
        else:
            gamma, m = w.discount("gamma"), w.horizon("m")
            left, right = [V(x, pi, gamma, m) if question == "value" else Vstar(x, gamma, m) for x in (nu, mu)]
        yield left == right if relation == "==" else left <= right if relation == "<=" else left >= right

    return body


def replay_finds_it_false(body, scope, seed):
    """Replay alone decides: it is handed the formula as a witness, and accepts it only if the formula is false."""
    chance = random.Random(seed)
    said = Tracer(body, {}, scope).trace(Case({}, chance), Numbers({}, chance), evaluate=False)
    if said.excluded:
        return False
    with tape.recording():
        try:
            witness("mutant", said, said.formulas[0], {})
        except replay.Rejected as rejected:
            assert str(rejected) == "the formula holds"
            return False
    return True


@settings(max_examples=150)
@given(
    st.builds(
        mutant,
        *map(st.sampled_from, (MEANS, KEPT, SEEN, MEMORIES)),
        *[st.booleans()] * 3,
        st.sampled_from(["value", "value", "optimum", "mass", "joint"]),
        st.sampled_from(["==", "==", "<=", ">="]),
    )
)
def test_the_provers_never_disagree_with_replay(body):
    result = check(claim(scope=NARROW)(body))
    assert result.verdict != "error", result.reason
    if result.verdict == "refuted":
        replay.check(result.witness)
    elif result.verdict == "proved":
        covered = {"bounded": NARROW, "universal": WIDE}.get(
            result.strength, NARROW.widened({"horizon": 4, "history": 4})
        )
        assert not any(replay_finds_it_false(body, covered, seed) for seed in range(8))


def test_the_mutants_include_both_a_universal_proof_and_what_replay_finds_false():
    right = mutant(MEANS[0], KEPT[0], SEEN[0], None, False, False, True, "value", "==")
    assert check(claim(scope=NARROW)(right)).strength == "universal"
    wrong = mutant(MEANS[2], KEPT[0], SEEN[0], None, False, False, True, "value", "==")
    assert check(claim(scope=NARROW)(wrong)).strength == "bounded"
    assert any(replay_finds_it_false(wrong, WIDE, seed) for seed in range(8))
