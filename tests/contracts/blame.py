"""Does a finding point to the line that its broken example names?"""


def _starts_on_its_line(text, root, result):
    first, *rest = (root / result.file).read_text(encoding="utf-8").split("\n")[result.line - 1 :]
    return text in "\n".join([first, *map(str.strip, rest[: text.count("\n")])])


def assert_blames(example, root, found):
    """An example may leave `blames` out only if its finding is about a whole file, a folder or a URL."""
    on_a_line = [result for result in found if result.line and (root / result.file).is_file()]
    if example.blames:
        assert any(_starts_on_its_line(example.blames, root, result) for result in on_a_line), found
    else:
        assert not on_a_line, "the finding has a line, so the example needs `blames`"
