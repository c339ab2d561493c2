"""The outline of a file: `(define (KIND NAME) SECTION ...)`, with its sections in any order."""

from collections import defaultdict
from collections.abc import Collection

from plansight.errors import suggest
from plansight.grammar.sexpr import Node, Source

_KNOWN = {
    "domain": (
        *(":requirements", ":types", ":constants", ":predicates", ":functions", ":action", ":derived"),
        *(":task", ":method"),
    ),
    "problem": (":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length", ":htn"),
}
_UNSUPPORTED = {
    ":durative-action": "durative actions (temporal planning)",
    ":duration": "durative actions (temporal planning)",
    ":process": "processes (PDDL+)",
    ":event": "events (PDDL+)",
    ":constraints": "trajectory constraints",
    ":observe": "sensing actions",
    ":axiom": "PDDL 1.2 axioms (write :derived instead)",
    ":vars": "PDDL 1.2 local variables (move them to :parameters)",
}


class Definition:
    """One `define`. Index it with a keyword for the list of such sections."""

    def __init__(self, source: Source, kind: str) -> None:
        self.source = source
        self.node = node = self._find(kind)
        self.name: str = node[1][1]
        self._sections: defaultdict[str, list[Node]] = defaultdict(list)
        for index, section in enumerate(node[2:], 2):
            if not isinstance(section, Node) or not section.head:
                raise source.error(f"expected a section of the {kind}, such as ({_KNOWN[kind][3]} ...)", node, index)
            if section.head == ":constraints" and section[1:] in ([], [[]], [["and"]]):
                continue
            self._require_keyword(section, 0, _KNOWN[kind], f"a {kind}")
            self._sections[section.head].append(section)

    def __getitem__(self, keyword: str) -> list[Node]:
        return self._sections[keyword]

    def only(self, keyword: str) -> Node | None:
        """A section that may stand once at most."""
        sections = self[keyword]
        if len(sections) > 1:
            raise self.source.error(f"{keyword} is given twice", sections[1], 0)
        return sections[0] if sections else None

    def properties(self, node: Node, first: int, known: Collection[str]) -> dict[str, int]:
        """Where the value of each `:keyword value` pair stands, from item `first` on."""
        found: dict[str, int] = {}
        for index in range(first, len(node), 2):
            self._require_keyword(node, index, known, f"({node.head} ...)")
            if node[index] in found:
                raise self.source.error(f"{node[index]} is given twice", node, index)
            if index + 1 == len(node):
                raise self.source.error(f"{node[index]} needs a value", node, index)
            found[node[index]] = index + 1
        return found

    def _require_keyword(self, node: Node, index: int, known: Collection[str], owner: str) -> None:
        word = node[index]
        if isinstance(word, Node):
            message = f"expected one of {', '.join(known)}; several parts need (and ...) around them"
            raise self.source.error(message, word)
        if word in _UNSUPPORTED and word not in known:
            message = f"{_UNSUPPORTED[word]} are not supported ('{word}'): Plansight reads classical PDDL"
            raise self.source.error(message, node, index)
        if word not in known:
            advice = suggest(word, known) or f"; expected one of {', '.join(known)}"
            raise self.source.error(f"'{word}' has no place in {owner}{advice}", node, index)

    def _find(self, kind: str) -> Node:
        top = self.source.parse()
        defined: list[Node] = []
        for index, node in enumerate(top):
            if isinstance(node, Node) and node.head == "in-package":  # Files of the 1998 competition are Lisp.
                continue
            title = node[1] if isinstance(node, Node) and node.head == "define" and len(node) > 1 else None
            if not (isinstance(title, Node) and len(title) == 2 and title.head in _KNOWN and isinstance(title[1], str)):
                after = "; this stands after the end of the definition" if defined else ""
                raise self.source.error(f"expected (define ({kind} NAME) ...){after}", top, index)
            defined.append(node)
        wanted = [node for node in defined if node[1].head == kind]
        if len(wanted) > 1:
            raise self.source.error(f"a second {kind} is defined here; keep one to a file", wanted[1])
        if not wanted and defined:
            message = f"expected a {kind}, but this is a {defined[0][1].head}; give the domain first, then the problem"
            raise self.source.error(message, defined[0][1])
        if not wanted:
            raise self.source.error(f"expected (define ({kind} NAME) ...), but the file is empty", top)
        return wanted[0]
