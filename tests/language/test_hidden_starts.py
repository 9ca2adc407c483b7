"""An MDP's optimal value is that of an agent who knows the state, so the first state must be shown too."""

import pytest

from verifier import MDP, InputError, Mixture, iid, load_model


def test_a_mixture_of_mdps_is_no_mdp():
    xi = Mixture({iid({0: {1: 1}, 1: {0: 1}}): "1/2", iid({0: {0: 1}, 1: {1: 1}}): "1/2"})
    with pytest.raises(InputError, match="hides which state it starts in"):
        MDP(xi, "1/2")


def test_a_random_start_is_allowed_only_where_it_is_shown(tmp_path):
    text = "discount: 0.5\nvalues: reward\nstates: 2\nactions: 1\n{}start: uniform\nT: * identity\n"
    (shown := tmp_path / "shown.mdp").write_text(text.format("") + "R: * : 1 : * 1\n")
    (hidden := tmp_path / "hidden.pomdp").write_text(text.format("observations: 1\n") + "O: * uniform\n")
    assert list(MDP(load_model(shown)).Vstar.expr.values()) == [0, 2]
    with pytest.raises(InputError, match="hides which state it starts in"):
        MDP(load_model(hidden))
