import re
from pathlib import Path

import plansight as ps


def test_possessive_groups_are_atomic():
    """In early Python 3.11, such as Debian 12's, `(?:ab*c)*+` takes all of "abca", and `(?>ab*c)*+` rightly "abc"."""
    checked = 0
    for path in Path(ps.__file__).parent.rglob("*.py"):
        for line in path.read_text(encoding="utf-8").splitlines():
            opened = []
            for mark in re.finditer(r"\\.|\[\^?[^]]*\]|\(|\)(?:[*+?]\+)?", line):
                if mark[0] == "(":
                    opened.append(mark.start())
                elif mark[0][0] == ")" and opened:
                    start = opened.pop()
                    checked += len(mark[0]) > 1
                    assert len(mark[0]) == 1 or line.startswith("(?>", start), f"{path.name}: {line}"
    assert checked
