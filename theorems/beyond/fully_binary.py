"""Section 7 asks for one framework in which actions, observations and rewards are all bits.

There is one. The agent spells its action; it is shown the bits of the observation and of the reward; and one more step
pays a bit whose mean is the reward. With L steps to a block, each discounted by λ, values scale by λᴸ⁻¹.
"""

from theorems.beyond import QUESTIONS
from verifier import BITS, Formulas, FullyBinary, Policy, Scope, V, Vstar, World, bit_strings, claim, whole_actions

ITEM = QUESTIONS.item("Bits throughout")


@claim(source=ITEM, scope=Scope(horizon=2), fails_if={"the scale is left out": {"scaled": False}})
def keeps_value(w: World, scaled: bool = True) -> Formulas:
    """With γ = λᴸ, the value of every policy, and the optimal value, is λᴸ⁻¹ times the original."""
    actions, lam, m = bit_strings(w.choice("d", (1, 2))), w.real("lambda", 0, 1), w.horizon("m")
    mu, pi = w.environment("mu", semimeasure=True, actions=actions), w.policy("pi", actions=BITS)
    form = FullyBinary(mu, w.observations, w.rewards)
    steps, binary = form.steps, form.environment
    gamma, scale = lam**steps, lam ** (steps - 1) if scaled else 1
    bitwise = form.policy(pi, idle=Policy.uniform(BITS))
    yield V(binary, bitwise, lam, steps * m) == scale * V(mu, whole_actions(pi, actions), gamma, m)
    yield Vstar(binary, lam, steps * m) == scale * Vstar(mu, gamma, m)
