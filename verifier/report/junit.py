"""Results as JUnit XML, one test case for each claim."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from verifier.prove.result import Result
from verifier.report.results import surprise
from verifier.report.text import printable


def junit_xml(results: Sequence[Result]) -> str:
    """The text of `junit.xml`. The verdict `error` is an error, and any other surprise a failure."""
    suites = Element("testsuites")
    suite, counts = SubElement(suites, "testsuite", name="exactrl", tests=str(len(results))), Counter[str]()
    for result in results:
        module, _, name = printable(result.id).rpartition(".")
        case = SubElement(suite, "testcase", classname=module or name, name=name)
        if not result.as_expected:
            counts[kind := "error" if result.verdict == "error" else "failure"] += 1
            SubElement(case, kind, type=result.verdict, message=printable(surprise(result)))
        facts = {"verdict": result.verdict, "strength": result.strength, "scope": result.scope.get("text")}
        facts |= {"method": result.method, "witness": result.witness_path(result)}
        SubElement(case, "system-out").text = "\n".join(printable(f"{k}: {v}") for k, v in facts.items() if v)
    suite.attrib |= {"failures": str(counts["failure"]), "errors": str(counts["error"]), "skipped": "0"}
    indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, encoding="unicode")}\n'
