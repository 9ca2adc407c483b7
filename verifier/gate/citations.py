"""A claim that cites others is proved only if they are."""

from collections.abc import Iterable

from verifier.gate.clipping import clipped
from verifier.prove.result import STRENGTHS, Result


def settle_citations(results: Iterable[Result]) -> None:
    """Keep a proof only if all that it cites is proved without going in a circle, and no stronger than the weakest."""
    by_id = {result.id: result for result in results}
    settled: set[str] = set()
    while ready := [
        r for r in by_id.values() if r.verdict == "proved" and r.id not in settled and settled.issuperset(r.cites)
    ]:
        for result in ready:
            for cited in map(by_id.__getitem__, result.cites):
                if STRENGTHS.index(cited.strength or "") < STRENGTHS.index(result.strength or ""):
                    result.strength, result.reason = (
                        cited.strength,
                        f"it is no stronger than {cited.id}, which it cites",
                    )
                if cited.strength != "universal":
                    result.scope["text"] += f"; within the scope of {cited.id} ({cited.scope['text']})"
            result.scope["text"] = clipped(result.scope["text"])
            settled.add(result.id)
    for result in by_id.values():
        if result.verdict == "proved" and result.id not in settled:
            missing = next(cited for cited in result.cites if cited not in settled)
            result.verdict, result.strength = "undecided", None
            result.reason = f"it cites {missing}, which is not proved without it"
