"""JUnit XML: an error or a warning is a failure, and what was not checked is skipped."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kpreflight.engine.results import Diagnostic, Report
from kpreflight.findings import INFO
from kpreflight.report.common import checkout, details, path_in
from kpreflight.report.summary import not_checked, verdict
from kpreflight.report.terminal import printable


def render(report: Report) -> str:
    folder = checkout()
    suite = Element("testsuite", name="kpreflight")
    for finding in report.findings:
        _add_finding(suite, finding, folder)
    for gap in report.not_checked:
        case = SubElement(suite, "testcase", classname="not checked", name=printable(gap.reason))
        SubElement(case, "skipped", message=printable(not_checked(gap)))
    if not report.findings:  # Consumers take a report without tests for a broken job.
        case = SubElement(suite, "testcase", classname="kpreflight", name="check")
        SubElement(case, "system-out").text = verdict(report)
    failures = sum(finding.severity != INFO for finding in report.findings)
    counts = {"tests": str(len(suite)), "failures": str(failures), "errors": "0"}
    suite.attrib |= {**counts, "skipped": str(len(report.not_checked))}
    root = Element("testsuites", counts, name="kpreflight")
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_finding(suite: Element, finding: Diagnostic, folder: str) -> None:
    place, path = finding.place, printable(path_in(folder, finding.place))
    # GitLab shows only one of the cases that share a name.
    name = f"{finding.rule} at {place.line}:{place.column}: {finding.message}"
    case = SubElement(suite, "testcase", classname=path, name=printable(name), file=path)
    if finding.severity == INFO:
        body = SubElement(case, "system-out")
    else:
        body = SubElement(
            case, "failure", type=finding.severity, message=printable(finding.message)
        )
    lines = [f"at {path}:{place.line}:{place.column}: {finding.message}", *details(finding, folder)]
    body.text = "\n".join(map(printable, lines))
