"""pytest's --junitxml counts only the tests that ran, so a run that was cut short would look green."""

import os
from contextlib import suppress
from xml.etree import ElementTree

import pytest

from hookproof.report.junit import suite_for_the_run


def junit_file(config: pytest.Config) -> str:
    """It is known before all of the command line has been parsed."""
    given: str = config.known_args_namespace.xmlpath
    return os.path.join(config.invocation_params.dir, os.path.expanduser(os.path.expandvars(given)))


def add_error(file: str, exit_code: int) -> None:
    """Unless the report has a failure or an error already."""
    if not os.path.isfile(file):
        return
    with suppress(OSError, ElementTree.ParseError):
        tree = ElementTree.parse(file)
        if tree.find(".//failure") is None and tree.find(".//error") is None:
            suite = suite_for_the_run("error", f"The run was cut short or tested nothing: exit {exit_code}.")
            suite.attrib |= {"tests": "1", "failures": "0", "errors": "1", "skipped": "0"}
            tree.getroot().insert(0, suite)
            tree.write(file, encoding="utf-8", xml_declaration=True)
