"""Stand-ins and state that are kept where a search would not look."""

import heapq
from dataclasses import make_dataclass
from enum import Enum
from fractions import Fraction
from functools import cache, partial
from typing import Annotated, NamedTuple, get_args

import gmpy2
import numpy as np
import pytest

import verifier as v

GO, LATE = v.Policy.always(0), 30


def checked(body):
    return v.check(v.claim(body))


def popped(m):
    waiting = [m]
    return isinstance(waiting.pop(), int)


def from_a_heap(m):
    heap, take = [m], heapq.heappop
    return isinstance(take(heap), int)


def in_a_class(m):
    class Settings:
        life = m

    return isinstance(Settings().life, int)


def in_a_class_s_body(m):
    class Settings:
        is_int = isinstance(m, int)

    return Settings.is_int


def shadowing(m):
    class Settings:
        GO = m
        is_int = isinstance(GO, int)

    return Settings.is_int


def cleared(m):
    waiting = [m]
    return isinstance((waiting[0], waiting.clear())[0], int)


def in_a_machine_s_attribute(m):
    return isinstance({0: v.History([], opening=m)}.get(0).opening, int)


class OneBased(list):
    def __getitem__(self, at):
        return super().__getitem__(at - 1)


def looked_up(m):
    items = OneBased([m, "end"])
    return isinstance(items[1], int)


def lazily(m):
    items = []
    kinds = map(type, items)
    items.append(m)
    return int in kinds


def caught(m):
    waiting = [m]
    del m
    try:
        return waiting.pop().bit_length() > 0
    except AttributeError:
        return False


@pytest.mark.parametrize(
    "is_int",
    [
        popped,
        from_a_heap,
        in_a_class,
        in_a_class_s_body,
        shadowing,
        cleared,
        in_a_machine_s_attribute,
        looked_up,
        lazily,
        caught,
    ],
)
def test_a_stand_in_is_not_lost_on_the_way_to_a_test(is_int):
    assert checked(lambda w: v.term(int(is_int(m := w.horizon("m")) and m > LATE)) == 0).strength == "bounded"


GOAL = (LATE, 0)


def walking(following):
    return v.Environment([0], {(0, 0): 1}, lambda s, a: [(0, int(s is GOAL), 1, following(s))])


def test_a_tuple_is_known_by_its_identity():
    mu = walking(lambda s: GOAL if s[0] >= LATE - 1 else (s[0] + 1, 0))
    assert checked(lambda w: v.V(mu, GO, 1, w.horizon("m")) == 0).strength == "bounded"
    assert v.V(mu, GO, 1, LATE + 2).expr == 2
    with pytest.raises(v.InputError, match="compare equal"):
        v.V(walking(lambda s: GOAL if s[0] == LATE else (s[0] + 1, 0)), GO, 1, LATE + 2).evaluate()


def holder():
    class Holder:
        _old_ = 0

        def __call__(self):
            return 0

    def default(pay=0):
        return pay

    return Holder, default


@pytest.mark.parametrize(
    ("read", "change"),
    [
        (lambda kind, f: getattr(kind, "new", 0), lambda kind, f: setattr(kind, "new", 1)),
        (lambda kind, f: int(hasattr(f, "new")), lambda kind, f: setattr(f, "new", 1)),
        (lambda kind, f: kind._old_, lambda kind, f: setattr(kind, "_old_", 1)),
        (lambda kind, f: kind()(), lambda kind, f: setattr(kind, "__call__", lambda _: 1)),
        (lambda kind, f: int(str(kind()) == "new"), lambda kind, f: setattr(kind, "__str__", lambda _: "new")),
        (lambda kind, f: int(f.__name__ == "new"), lambda kind, f: setattr(f, "__name__", "new")),
        (lambda kind, f: int(kind.__doc__ == "new"), lambda kind, f: setattr(kind, "__doc__", "new")),
        (lambda kind, f: f(), lambda kind, f: setattr(f, "__defaults__", (1,))),
    ],
)
def test_a_later_change_to_a_class_or_a_function_does_not_reach_a_machine(read, change):
    held = holder()
    mu = v.Environment([0], {0: 1}, lambda s, a: [(0, read(*held), 1, 0)])
    change(*held)
    assert v.V(mu, GO, 1, 1).expr == 0
    assert read(*held) == 1


def test_a_library_s_object_is_not_taken_for_a_value():
    def body(w):
        context = gmpy2.context(precision=10)

        def f(t):
            context.precision += 1
            return Fraction(context.precision > 10 + LATE)

        yield v.sum_over(v.times(w.horizon("m")), f) == 0

    assert checked(body).strength == "bounded"


def test_a_partial_function_is_fixed_with_its_keywords():
    step = partial(lambda s, a, pay: [(0, pay, 1, 0)], pay=1)
    mu = v.Environment([0], {0: 1}, step)
    step.keywords["pay"] = 0
    assert v.V(mu, GO, 1, 2).expr == 2
    assert step(0, 0) == [(0, 0, 1, 0)]


@pytest.mark.parametrize("wrap", [partial, cache])
def test_a_wrapper_s_attributes_are_state(wrap):
    def body(w):
        counter = wrap(lambda: 0)
        counter.calls = 0

        def gain(t):
            counter.calls += 1
            return int(counter.calls > LATE)

        yield v.sum_over(v.times(w.horizon("m")), gain) == 0

    assert checked(body).strength == "bounded"


class Order(NamedTuple):
    recipe: str
    term: str


@pytest.mark.parametrize(
    "read",
    [lambda menu, t: menu(t).recipe, lambda menu, t: "{.term}".format(menu(t))],  # noqa: UP032
)
def test_a_letter_s_field_is_not_its_stand_in_s(read):
    def body(w):
        menu = w.map("menu", [Order("tea", "tea"), Order("soup", "soup")])
        yield v.sum_over(v.times(LATE, w.horizon("m")), lambda t: int(read(menu, t) == "soup")) == 0

    assert checked(body).strength == "bounded"


def test_a_class_a_member_and_an_array_of_the_user_s_are_fixed():
    class Fresh:
        pay = 0

    class Tired:
        pay = 1

    class Table(np.ndarray):
        pass

    held, arms, table = Fresh(), Enum("Arms", {"lambda_": [0]}), np.zeros(1, dtype=int).view(Table)
    mu = v.Environment([0], {0: 1}, lambda s, a: [(0, held.pay + arms.lambda_.value[0] + int(table[0]), 1, 0)])
    held.__class__, arms.lambda_.value[0], table[0] = Tired, 1, 1
    assert v.V(mu, GO, 1, 1).expr == 0


def test_a_numeral_with_a_line_end_is_its_number_at_every_size():
    def body(w):
        f = w.map("f", ["1\n", "x"])
        yield v.sum_over(v.times(LATE, w.horizon("m")), lambda t: v.if_else(v.same(f(t), 1), 1, 0)) == 0

    assert checked(body).strength == "bounded"


def test_a_stand_in_takes_no_attribute():
    def body(w):
        a, m = w.action("a"), w.horizon("m")
        try:
            v.History([(a, 0, 0)])[0].action.note = "x"
            w.reward("r").note = "x"
        except AttributeError:
            yield v.term(m) <= LATE
        yield v.term(m) >= 1

    assert checked(body).strength not in ("universal", "all-horizons")


def a_subclass_of_a_frozen_dataclass():
    base = make_dataclass("Base", [], frozen=True)
    held = type("Settings", (base,), {"pay": 0})()
    return lambda: held.pay, lambda: setattr(held, "pay", 1)


def a_default_of_a_named_tuple():
    table = {"pay": 0}

    class Options(NamedTuple):
        given: dict = table

    return lambda: Options().given["pay"], lambda: table.update(pay=1)


def a_table_in_a_descriptor():
    table = {"pay": 0}
    kind = type("Settings", (), {"get": staticmethod(table.get)})
    return lambda: kind.get("pay"), lambda: table.update(pay=1)


def a_property_over_an_attribute():
    class Settings:
        def __init__(self):
            self.pay = 0

    held = Settings()
    return lambda: held.pay, lambda: setattr(Settings, "pay", property(lambda _: 1))


def a_mixin():
    first = type("Overrides", (), {})
    kind = type("Settings", (first, type("Defaults", (), {"pay": 0})), {})
    return lambda: kind.pay, lambda: setattr(first, "pay", 1)


@pytest.mark.parametrize(
    "made",
    [
        a_subclass_of_a_frozen_dataclass,
        a_default_of_a_named_tuple,
        a_table_in_a_descriptor,
        a_property_over_an_attribute,
        a_mixin,
    ],
)
def test_what_a_class_holds_is_fixed(made):
    read, change = made()
    mu = v.Environment([0], {0: 1}, lambda s, a: [(0, read(), 1, 0)])
    change()
    assert (v.V(mu, GO, 1, 1).expr, read()) == (0, 1)


@pytest.mark.parametrize("folded", [lambda t: Fraction(0) * t, lambda t: (Fraction(1, 2) * t) ** 0])
def test_a_constant_that_comes_of_a_stand_in_has_no_known_class(folded):
    def f(t):
        x = folded(t)
        return int(isinstance(x, Fraction))

    assert checked(lambda w: v.sum_over(v.times(LATE, w.horizon("m")), f) == 0).strength == "bounded"


def test_no_count_is_kept_in_a_frozen_dataclass_or_an_annotation():
    frozen, kind = make_dataclass("Count", ["n"], frozen=True)(0), Annotated[int, []]

    def in_a_field(t):
        object.__setattr__(frozen, "n", frozen.n + 1)
        return int(frozen.n > 10**6)

    def in_an_annotation(t):
        get_args(kind)[1].append(0)
        return int(len(get_args(kind)[1]) > 10**6)

    for f in in_a_field, in_an_annotation:
        assert checked(lambda w, f=f: v.sum_over(v.times(w.horizon("m")), f) == 0).strength == "bounded"
