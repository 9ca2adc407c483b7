"""Cases that are too large to search."""

import verifier as v
from verifier.refute import search
from verifier.tracing.tracer import Tracer


def test_the_search_gives_up_once_on_a_graph_that_is_too_large(monkeypatch):
    monkeypatch.setattr(search, "MAX_SITUATIONS", 50)
    traces = []

    def body(w):
        yield v.V(w.environment("mu"), w.policy("pi"), 1, 100, w.history("h")) <= 100

    tracer = Tracer(body, {}, v.Scope(history=2))
    monkeypatch.setattr(tracer, "trace", lambda *a, run=tracer.trace, **k: traces.append(a) or run(*a, **k))
    assert search.Search(tracer).hunt(search.EXPECTING) is None
    assert len(traces) == 2
