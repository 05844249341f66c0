"""The readers of a plugin's code take any text."""

from functools import cache

import pytest

from hookproof.hosts.opencode.imports import specifiers
from hookproof.sandbox.files import Shipment
from hookproof.source import alternatives, comparisons, jq, literals, programs, variables
from hookproof.source.bashisms import bashisms
from hookproof.source.paths import ScriptPaths
from hookproof.source.patterns import examples as pattern_examples
from hookproof.source.reach import Code, interpreter_of
from hookproof.source.scraping import scraped_keys
from hookproof.source.shell import commands
from hookproof.source.syntax import Script
from hookproof_fixtures.broken import examples
from mutation import each_depth, given_to_a_parser, mutations

LANGUAGES = {"bash": ".sh", "python": ".py", "javascript": ".cjs", "typescript": ".ts"}
FILTERS = [
    '.tool_input.command // "" | test("rm\\\\s+-rf") and (.b["c"]? | length > 0)',
    'def f(g): g as {a: $x} | $x; reduce .a[] as $i (0; . + $i.x) | @sh "X=\\(.a // "b")"',
    'if .a then {a, "b": .c, (.d): 1} elif .e then try .f catch . else [.[1:2], $__loc__] end # .g',
]
PATTERNS = [r"^git (push|reset).*--(?:force|hard){1,2}$", r"(?i)[^/\s-]+\.(?P<a>env)\1(?=x)[[:alpha:]]\d{3}"]


@cache
def scripts_in(suffix):
    files = (example.contents(fixed=False) for example in (*examples("claude_code"), *examples("opencode")))
    return [text for each in files for name, text in each.items() if name.endswith(suffix)]


def read_in_every_way(script, tmp_path):
    scripts = Code(Shipment(tmp_path, (), None)).reachable_from(script)
    interpreter_of(script.text), specifiers(script.text), literals.sought_texts(scripts, ())
    (
        programs.probed(scripts),
        programs.is_one_candidate(scripts, "jq", bool),
    )
    variables.first_argument_read(script), [*scraped_keys(script)]
    if script.language != "typescript":
        variables.environment_reads(scripts)
    if script.language == "bash":
        (
            [*bashisms(script)],
            [*ScriptPaths(script, {"CLAUDE_PLUGIN_ROOT": "<root>"}, "<root>/a.sh").unquoted("<root>")],
        )
        for command in commands(script)[:5]:
            programs.shell_does_without(script, command, bool)
            jq.parse_call([word.text for word in command.words[1:]])
    for line in range(1, min(len(script.lines), 6) + 1):
        programs.handles_failure(script, line), programs.gives_up(script, line)
        programs.catches_everything(script, line), alternatives.only_tests_type(script, line, "tool_input")
        alternatives.fallback_for(script, line, "tool_input")
        for node in comparisons.reads_at(script, line, 1, "tool")[:3]:
            [*comparisons.Flow([script]).comparisons(script, node)]


@each_depth
@pytest.mark.parametrize("language", LANGUAGES)
def test_any_script_is_read(language, depth, tmp_path):
    for text in mutations(scripts_in(LANGUAGES[language]), 50 * depth):
        script = Script("hook", language, text.replace("\udcff", "\ufffd"), under_sh=True)
        with given_to_a_parser(text):
            read_in_every_way(script, tmp_path)
        assert script.code.count("\n") == text.count("\n")


@each_depth
def test_any_jq_filter_gives_paths_of_its_own_words(depth):
    for text in mutations(FILTERS, 200 * depth):
        with given_to_a_parser(text):
            assert all(isinstance(key, str) for read in jq.paths_read(text, (), {}) for key in read.path)


@each_depth
def test_any_pattern_or_list_gives_few_examples(depth):
    for text in mutations(PATTERNS, 100 * depth):
        with given_to_a_parser(text):
            assert len(pattern_examples(text)) <= 8
    for text in mutations(
        ['{"deny": ["rm -rf", {"pattern": "a|b"}]}', "# a\n- rm -rf\n'x': y\n"], 30 * depth
    ):
        for file in ("a.json", "a.yaml", "a.txt"):
            with given_to_a_parser(text):
                assert all(isinstance(found, str) for found in literals.listed_texts(file, text, ()))
