"""Tight bounds on MDPs that are built by hand from `w.kernel` and `w.function`. Each is true where c is 1."""

from itertools import product

from verifier import V, Vstar, maximum, mdp, term


class Model:
    def __init__(self, w, name="", states=(0, 1), actions=(0, 1)):
        self.w, self.S, self.A = w, states, actions
        self.p, self.r, self.gamma = w.kernel("p" + name, states), w.function("r", 0, 1), w.real("gamma", 0, below=1)

    def q(self, v, s, a):
        return self.r(s, a) + self.gamma * sum(self.p(s, a)[t] * v(t) for t in self.S)

    def T(self, v, s):
        return maximum(self.q(v, s, a) for a in self.A)

    def norm(self, f):
        return maximum(abs(f(s)) for s in self.S)

    def optimal(self, name):
        v = self.w.function(name)
        for s in self.S:
            self.w.assume(v(s) == self.T(v, s))
        return v

    def value(self, name, pi):
        v = self.w.function(name)
        for s in self.S:
            self.w.assume(v(s) == sum(pi(s)[a] * self.q(v, s, a) for a in self.A))
        return v

    def greedy(self, v):
        pi = self.w.kernel("pi", self.A)
        for s in self.S:
            self.w.assume(sum(pi(s)[a] * self.q(v, s, a) for a in self.A) == self.T(v, s))
        return pi


def contraction(w, c=1):
    M, u, v = Model(w, states=(0, 1, 2)), w.function("u"), w.function("v")
    yield M.norm(lambda s: M.T(u, s) - M.T(v, s)) <= c * M.gamma * M.norm(lambda s: u(s) - v(s))


def singh_yee(w, c=1):
    M, v, epsilon = Model(w), w.function("v"), w.real("epsilon", 0)
    best, own = M.optimal("best"), M.value("own", M.greedy(v))
    w.assume(M.norm(lambda s: v(s) - best(s)) <= epsilon)
    for s in M.S:
        yield best(s) - own(s) <= term(c) * 2 * M.gamma * epsilon / (1 - M.gamma)


def williams_baird(w, c=1):
    M, v = Model(w), w.function("v")
    best, own = M.optimal("best"), M.value("own", M.greedy(v))
    yield M.norm(lambda s: best(s) - own(s)) <= term(c) * 2 * M.gamma * M.norm(lambda s: M.T(v, s) - v(s)) / (
        1 - M.gamma
    )


def simulation(w, c=1):
    M, N, epsilon, pi = Model(w), Model(w, "_2"), w.real("epsilon", 0, 1), w.kernel("pi", (0, 1))
    for s, a in product(M.S, M.A):
        w.assume(sum(abs(M.p(s, a)[t] - N.p(s, a)[t]) for t in M.S) / 2 <= epsilon)
    u, v = M.value("u", pi), N.value("v", pi)
    yield abs(u(0) - v(0)) <= c * M.gamma * epsilon / (1 - M.gamma) ** 2


def as_premise(w, c=1):
    M, v, u = Model(w), w.function("v"), w.function("u")
    fixed = (u(0) == M.T(u, 0)) & (u(1) == M.T(u, 1))
    yield fixed.implies(M.norm(lambda s: v(s) - u(s)) <= c * M.norm(lambda s: M.T(v, s) - v(s)) / (1 - M.gamma))


def stationary_distribution(w, c=1):
    """A chain that leaves a state with probability at least 1/2 is there at most 2/3 of the time."""
    p, d = w.kernel("p", range(3)), w.distribution("d", range(3))
    for t in range(3):
        w.assume(d[t] == sum(d[s] * p(s)[t] for s in range(3)))
    w.assume(p(0)[0] <= "1/2")
    yield d[0] <= term(c) * "2/3"


def within(w, c=1):
    epsilon, gamma, m = w.real("epsilon", 0, 1), w.real("gamma", 0, 1), w.horizon("m", at_least=3)
    mu, pi = w.environment("mu", rewards=(0, 1), observations=(0,)), w.policy("pi")
    nu = w.environment("nu", within=(mu, epsilon, m), rewards=(0, 1), observations=(0,))
    w.assume((epsilon <= "1/10") & (gamma >= "9/10"))
    bound = sum(gamma ** (t - 1) * (1 - (1 - epsilon) ** t) for t in range(1, m + 1))
    yield abs(V(mu, pi, gamma, m) - V(nu, pi, gamma, m)) <= c * bound


def table(w, c=1):
    """An MDP whose table holds drawn numbers, valued by the engine to a horizon."""
    p, r, gamma = w.kernel("p", "AB"), w.function("r", 0, 1), w.real("gamma", "1/2", 1)
    rows = {s: {a: [(p(s, a)[t], t, r(s, a)) for t in "AB"] for a in (0, 1)} for s in "AB"}
    first, second = (Vstar(mdp(rows, s, shows_rewards=False), gamma, 4) for s in "AB")
    yield first - second <= c * sum(gamma**t for t in range(4))


BOUNDS = contraction, singh_yee, williams_baird, simulation, as_premise, stationary_distribution, within, table
