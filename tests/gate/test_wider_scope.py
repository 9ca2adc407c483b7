"""A wider scope that ends a claim's process keeps the result at the claim's own scope."""

DIES_WHEN_LONG = """
    from verifier import Scope, term

    @claim(scope=Scope(horizon=2))
    def short(w):
        import os

        m = int(w.horizon("m"))
        if m > 3:
            os.kill(os.getpid(), 9)
        yield term(m) >= 1
"""


def test_what_was_proved_is_kept(project):
    project.write("c.py", DIES_WHEN_LONG)
    _, results = project.verify("c.py", "--scope", "horizon=5")
    result = results["c.short"]
    assert (result["verdict"], result["scope"]["horizon"]) == ("proved", 2)
    assert result["reason"].startswith("the wider scope was not finished: its process crashed")
