"""Public models, against figures from other solvers."""

from fractions import Fraction as F

import pytest

from verifier.analysis.independence import reward_independence
from verifier.errors import InputError
from verifier.formats import load_model

REFUSED = {"gp_floatreset.v0": ":41: 'OO:'", "pobax_paint": "'O: paint : TERM' sums to 2,"}


def test_every_file_loads_or_is_refused_by_name(corpus):
    paths = [path for path in corpus("gp_tiger").parent.iterdir() if path.suffix.lower() in (".pomdp", ".mdp")]
    assert len(paths) >= 21
    for path in paths:
        if path.stem in REFUSED:
            with pytest.raises(InputError, match=REFUSED[path.stem]):
                load_model(path)
        else:
            assert sum(start.weight for start in load_model(path).environment.start) == 1


@pytest.mark.parametrize(
    ("model", "horizon", "expected"),
    [
        ("gp_tiger", 3, "11549/5000"),
        ("gp_network", 4, "9134439031478577/140000000000000"),
        ("nova_shuttle_95", 5, "912247/160000"),
        ("nova_paint_95", 4, "1768273/3200000"),
        ("gp_loadunload", 5, "507111/800000"),
        ("gp_hallway", 2, "166587953/8000000000"),
        ("gp_4x4", 4, "100879/200000"),
        ("zmdp_test12", None, "300/19"),
    ],
)
def test_exact_values(exactrl, corpus, model, horizon, expected):
    answer = exactrl.json("value", corpus(model), *(["--horizon", horizon] if horizon else []))
    assert answer["value"] == expected
    assert bool(answer["repairs"]) == (model == "gp_4x4")


@pytest.mark.parametrize(
    ("model", "horizon", "sees", "expected"),
    [
        ("gp_tiger", 15, "nothing", "9.728424744678"),
        ("gp_network", 4, "bit", "65.608617193"),
        ("gp_network", 4, "reward", "67.510622241"),
    ],
)
def test_rounded_values(exactrl, corpus, model, horizon, sees, expected):
    found = F(exactrl.value(corpus(model), "--horizon", horizon, "--sees", sees))
    assert round(found, len(expected.split(".")[1])) == F(expected)


@pytest.mark.parametrize(
    "model", ["gp_tiger", "gp_voicemail", "gp_4x4", "nova_paint_95", "nova_shuttle_95", "pobax_4x3"]
)
def test_reward_independent_models(exactrl, corpus, model):
    answer = exactrl.json("audit", corpus(model), "--horizon", 2)
    assert answer["reward_independent"] is True and answer["witness"] is None
    assert len(set(answer["values"].values())) == 1


@pytest.mark.parametrize(("model", "length"), [("gp_network", 1), ("gp_loadunload", 1), ("nova_aloha_10", 2)])
def test_shortest_witnesses(corpus, model, length):
    result = reward_independence(load_model(corpus(model)).environment)
    assert result.holds is False and result.shortest and len(result.witness.first) == length
