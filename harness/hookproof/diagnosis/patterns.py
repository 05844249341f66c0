"""The rows of patterns.toml, joined into the regular expressions that the code asks with."""

import re
import tomllib
from importlib.resources import files

_KINDS = tomllib.loads((files(__package__) / "patterns.toml").read_text(encoding="utf-8"))
ROWS: dict[str, dict[str, str]] = {
    f"{kind}.{name}": row for kind, rows in _KINDS.items() for name, row in rows.items()
}


def _any_of(*names: str) -> re.Pattern[str]:
    """Each name is a row's, or a kind's for all of its rows."""
    rows = (row for name in names for row in ([ROWS[name]] if "." in name else _KINDS[name].values()))
    return re.compile("|".join(row["regex"] for row in rows), re.MULTILINE)


NOT_FOUND_BY_SHELL = _any_of("not_found_by_shell")
NOT_FOUND_BY_ANYONE = _any_of("not_found_by_anyone")
NOT_FOUND_BY_LAUNCHER = _any_of("not_found_by_launcher")
NOT_FOUND_BY_JAVASCRIPT = _any_of("not_found_by_javascript")
NOT_FOUND_BY_PYTHON = _any_of("not_found_by_python")

UNPREPARED = _any_of("unprepared")
MISSING_PYTHON_MODULE = _any_of("missing_module.python")
MISSING_JAVASCRIPT_MODULE = _any_of("missing_module.javascript")
FAILED_IMPORT = _any_of("missing_file.module", "failed_import", "stack_trace.python")
NO_SUCH_FILE = _any_of("missing_file.system")
MISSING_FILE_OR_MODULE = _any_of("missing_file")
BAD_PATH = _any_of("missing_file.system", "missing_file.errno", "unusable_path")
LOST_CODE = _any_of("lost_code")
UNOPENED_SCRIPT = _any_of("unopened_script")
FAILED_SOURCE = _any_of("failed_source")
FILE_NOT_FOUND_BY_TOOL = _any_of("file_not_found_by_tool")
FILE_NOT_FOUND_BY_JAVASCRIPT = _any_of("file_not_found_by_javascript")

OFFLINE = _any_of("offline")
SANDBOXED = _any_of("sandbox")
READ_ONLY = _any_of("sandbox.read_only")
FAILED_REQUEST = _any_of("failed_request")
STREAM_IS_NO_FILE = _any_of("stream_is_no_file")

STACK_TRACE = _any_of("stack_trace", "stack_frame.without_line")
CRASH = _any_of("stack_trace", "stack_frame.with_line", "crash_report")
UNCAUGHT_IN_NODE = _any_of("uncaught_in_node")
BREAKAGE = _any_of("stack_trace.python", "missing_file.module", "breakage")
REFUSED_BY_INTERPRETER = _any_of("refused_by_interpreter")
SHELL_NOTICE = _any_of("shell_notice")
TOOL_ERROR = _any_of("breakage.text_tools")
BAD_SYNTAX = _any_of("bad_syntax")
BUG = _any_of("bug")
SURE_BUG = _any_of("bug.undefined_name")
BAD_LOOKUP = _any_of("bad_lookup")
