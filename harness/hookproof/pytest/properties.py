"""What an item adds to its report. Under xdist, nothing else reaches the main process.

Each name starts with `hookproof_`, by which `hookproof_pytest` knows our reports from others.
"""

STATUS = "hookproof_status"
WARNINGS = "hookproof_warnings"
TARGET = "hookproof_target"
RAN_PORTABLE = ("hookproof_isolation", "portable")
COVERAGE = "hookproof_coverage"
