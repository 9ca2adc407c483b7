"""A decorator that turns the body of a claim into a test of its verdict."""

from verifier import Scope, check, claim


def expect(verdicts, reason="", *, scope_says="", **sizes):
    """`verdicts` lists what is right, such as "proved universal" or "refuted | error". The claim is checked twice."""

    def decorate(body):
        def test():
            made = claim(scope=Scope(**sizes))(body)
            for result in check(made), check(made):
                allowed = verdicts.split(" | ")
                assert {result.verdict, f"{result.verdict} {result.strength}"} & set(allowed), result.reason
                assert reason in result.reason
                assert scope_says in result.scope["text"]

        return test

    return decorate
