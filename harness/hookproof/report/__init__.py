"""The report formats. All of them read the same results."""
