"""Declarations: types, objects, predicates and functions, and the typed lists that they are written in."""

from collections.abc import Iterator, Mapping

from plansight import limits
from plansight.errors import LimitError, suggest
from plansight.grammar.lifted import EQUALS, Variable
from plansight.grammar.sexpr import Node, Source

MAX_ARITY = 63  # The grounder keeps a set of argument positions in one word.
OBJECT = frozenset({"object"})
_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212"  # What word processors and PDF files make of '-'.


def is_name(word: object) -> bool:
    """Whether a word can name a predicate or an action. In ground names, a comma separates words."""
    return isinstance(word, str) and word != "" and word[0] not in "?:" and "," not in word


def _with_ancestors(types: frozenset[str], parents: Mapping[str, set[str]], file: str) -> frozenset[str]:
    found, level, depth = set(types), set(types), 0
    while level := {parent for name in level for parent in parents[name]} - found:
        limits.NESTING.check(depth := depth + 1, f"{file}: the hierarchy of types")
        found |= level
    return frozenset(found)


class Vocabulary:
    """The names that formulas may use. Types, objects, predicates and functions each have a namespace."""

    def __init__(self) -> None:
        self.parents: dict[str, set[str]] = {"object": set()}
        self.objects: dict[str, frozenset[str]] = {}
        self.predicates: dict[str, int] = {EQUALS: 2}
        self.functions: dict[str, int] = {"total-cost": 0}
        self.derived: set[str] = set()

    def declare_types(self, source: Source, section: Node) -> None:
        for index, parents in self._typed(source, section, 1, "type", check=False):
            self.parents.setdefault(section[index], set()).update(parents)
            for parent in parents:
                self.parents.setdefault(parent, set())

    def declare_objects(self, source: Source, section: Node) -> None:
        inherited: dict[frozenset[str], frozenset[str]] = {}
        for index, types in self._typed(source, section, 1, "object"):
            if types not in inherited:
                inherited[types] = _with_ancestors(types | OBJECT, self.parents, source.file)
            name = section[index]
            self.objects[name] = self.objects[name] | inherited[types] if name in self.objects else inherited[types]

    def declare_predicate(self, source: Source, node: Node, table: dict[str, int] | None = None) -> None:
        table = self.predicates if table is None else table
        if not is_name(node.head):
            raise source.error("expected a name and its parameters, such as (on ?x ?y)", node)
        arity = len(self.variables(source, node, 1, distinct=False))
        if table.setdefault(node.head, arity) != arity:
            raise source.error(f"'{node.head}' is declared again with another number of parameters", node, 0)

    def declare_functions(self, source: Source, section: Node) -> None:
        for index, item in enumerate(section[1:], 1):
            if isinstance(item, Node):
                self.declare_predicate(source, item, self.functions)
            elif item.lstrip("-") not in ("", "number", "int", "integer", "float", "real"):
                raise source.error("object fluents are not supported: a function must be a number", section, index)

    def variables(
        self, source: Source, node: Node, first: int = 0, distinct: bool = True, limit: int = MAX_ARITY
    ) -> tuple[Variable, ...]:
        """Read `?a ?b - room ?p - (either box bag)`, from item `first` on."""
        variables: list[Variable] = []
        for index, types in self._typed(source, node, first, "variable"):
            if distinct and any(node[index] == earlier.name for earlier in variables):
                raise source.error(f"the variable '{node[index]}' is declared twice", node, index)
            variables.append(Variable(node[index], types))
            if len(variables) > limit:
                raise LimitError(str(source.error(f"more parameters than the limit of {limit}", node)))
        return tuple(variables)

    def _typed(
        self, source: Source, node: Node, first: int, noun: str, check: bool = True
    ) -> Iterator[tuple[int, frozenset[str]]]:
        """The position of each name in a typed list, with its types."""
        waiting: list[int] = []
        items = enumerate(node[first:], first)
        for index, item in items:
            if isinstance(item, Node):
                raise source.error(f"expected the name of {'an' if noun == 'object' else 'a'} {noun}, not a list", item)
            # Either slip would make the type one more name, and leave the names before it untyped.
            if item[0] in _DASHES or item[-1] in _DASHES:
                raise source.error(f"'{item}' has a typographic dash; write a plain '-' before a type", node, index)
            if len(item) > 1 and item[-1] in "-:" and any(str(n) in self.parents for n in node[index + 1 : index + 2]):
                raise source.error(f"write '{item[:-1]} - {node[index + 1]}', with spaces around '-'", node, index)
            if item.startswith("-"):
                index, written = (index, item[1:]) if len(item) > 1 else next(items, (index, None))
                types = self._types(source, node, index, written, check)
                yield from ((position, types) for position in waiting)
                waiting = []
            elif item.startswith("?") != (noun == "variable") or item.startswith(":") or "," in item:
                hint = "; names are separated by spaces" if "," in item else ""
                expected = "a variable, which starts with '?'" if noun == "variable" else f"a plain {noun} name"
                raise source.error(f"expected {expected}, but found '{item}'{hint}", node, index)
            else:
                waiting.append(index)
        yield from ((position, OBJECT) for position in waiting)

    def _types(self, source: Source, node: Node, index: int, written: Node | str | None, check: bool) -> frozenset[str]:
        names = written[1:] if isinstance(written, Node) and written.head == "either" else [written]
        if not names or not all(isinstance(name, str) and name[0] not in "?-" for name in names):
            raise source.error("expected a type, or (either TYPE ...), after '-'", node, index)
        for name in map(str, names):
            if check and name not in self.parents:
                raise source.error(f"unknown type '{name}'{suggest(name, self.parents)}", node, index)
        return frozenset(map(str, names))
