"""Context-free grammars in NLTK's text: `S -> 'take' A [0.4] | [0.6]`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from plansight import limits
from plansight.errors import InputError, suggest
from plansight.files import require_utf8

if TYPE_CHECKING:
    import pyparsing

SUFFIXES = (".pcfg", ".cfg", ".grammar", ".txt")
EPSILON = ("ε", "ϵ")
TOLERANCE = 0.01  # By which a nonterminal's probabilities may miss 1, besides what rounding them explains.

_ARROW = r"-+>|→|::=|=>"
_NONTERMINAL = r"[\w/](?:[\w/^<>.+$]|-(?!-*>))*+"
_TERMINAL = r"""'[^'\n]*'|"[^"\n]*"|[\u2018\u201c][^\u2019\u201d\n]*[\u2019\u201d]"""
_SYMBOL = re.compile(f"{_TERMINAL}|{_NONTERMINAL}")
_NUMBER = r"(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_COMMENT = re.compile(f"({_TERMINAL})|#.*")


class Symbol(NamedTuple):
    name: str
    is_terminal: bool = False


class Rule(NamedTuple):
    head: str
    body: tuple[Symbol, ...]
    probability: float | None = None


class Grammar(NamedTuple):
    """Either every rule has a probability, or none has."""

    start: str
    rules: Sequence[Rule]


def is_grammar(text: str) -> bool:
    return re.search(rf"^[ \t]*{_NONTERMINAL}[ \t]*(?:{_ARROW})", text, re.MULTILINE) is not None


def read_grammar(text: str, file: str) -> Grammar:
    """The start symbol is the first rule's head, unless `%start` names another."""
    import pyparsing as pp

    limits.MODEL_BYTES.check(len(text), file)
    lines = re.split(r"\r\n?|\n", text)
    bare = [_COMMENT.sub(lambda found: found[1] or "", line).rstrip() for line in lines]
    require_utf8("\n".join(bare), file)

    def error(message: str, number: int, column: int | None = None) -> InputError:
        line = lines[number].replace("\t", " ")
        first = max(0, (column or 1) - 60)
        excerpt = f"    {line[first : first + 110]}" + (f"\n    {'^':>{column - first}}" if column else "")
        return InputError(message, file, number + 1, column, excerpt)

    rules: list[Rule] = []
    places: list[int] = []
    slack: dict[str, float] = defaultdict(lambda: TOLERANCE)
    start = None
    for numbers, statement in _statements(bare):
        if directive := re.fullmatch(rf"\s*%\s*start\s+({_NONTERMINAL})", statement, re.IGNORECASE):
            start = directive[1], numbers[0]
            continue
        try:
            head, *alternatives = _rule().parse_string(statement, parse_all=True)
        except pp.ParseBaseException as fault:
            if not rules and not re.search(r"""['"\[|>%]""", statement):  # A title.
                continue
            raise error(_diagnose(statement, fault.loc), numbers[fault.lineno - 1], fault.col) from None
        for found in alternatives:
            words = _SYMBOL.findall(found["body"])
            body = (Symbol(w, False) if w[0] not in "'\"\u2018\u201c" else Symbol(w[1:-1], True) for w in words)
            number = found["number"] and found["number"].replace(",", ".")
            kept = tuple(symbol for symbol in body if symbol.name and (symbol[1] or symbol.name not in EPSILON))
            rules.append(Rule(head, kept, None if number is None else float(number)))
            places.append(numbers[0])
            decimals = len((number or "").partition(".")[2])
            slack[head] += 0.5 * 10.0**-decimals if decimals > 1 else 0.034 * decimals
    if not rules:
        raise InputError("there are no rules here; write each as S -> 'label' A [0.4] | [0.6]", file)
    heads = {rule.head: None for rule in rules}
    if start and start[0] not in heads:
        raise error(f"the start symbol '{start[0]}' has no rule{suggest(start[0], heads)}", start[1])
    for at, message in _faults(rules, slack):
        raise error(message, places[at])
    return Grammar(start[0] if start else rules[0].head, rules)


def from_nltk(grammar: Any) -> Grammar:
    rules = [
        Rule(
            str(rule.lhs()),
            tuple(Symbol(str(symbol), isinstance(symbol, str)) for symbol in rule.rhs()),
            rule.prob() if hasattr(rule, "prob") else None,
        )
        for rule in grammar.productions()
    ]
    for _, message in _faults(rules, defaultdict(lambda: TOLERANCE)):
        raise InputError(message)
    if all(rule.head != str(grammar.start()) for rule in rules):
        raise InputError(f"the start symbol '{grammar.start()}' has no rule")
    return Grammar(str(grammar.start()), rules)


def format_grammar(grammar: Grammar) -> str:
    """As NLTK reads it, which takes no exponents."""
    from numpy import format_float_positional

    alternatives: dict[str, list[str]] = {grammar.start: []}
    for head, body, probability in grammar.rules:
        words = [_quoted(name) if is_terminal else name for name, is_terminal in body]
        if probability is not None:
            words.append(f"[{format_float_positional(probability, 10, fractional=False, trim='0')}]")
        alternatives.setdefault(head, []).append(" ".join(words))
    return "".join(f"{head} -> {' | '.join(bodies)}".rstrip() + "\n" for head, bodies in alternatives.items())


def _quoted(label: str) -> str:
    for quoted in f"'{label}'", f'"{label}"', f"\u201c{label}\u201d":
        if re.fullmatch(_TERMINAL, quoted):
            return quoted
    raise InputError(f"the label {label!r} cannot be written in a grammar: it has a line break, or every kind of quote")


@cache
def _rule() -> "pyparsing.ParserElement":
    """An alternative is a single element: pyparsing is slow by the element, and rules may be long."""
    import pyparsing as pp

    pattern = rf"(?P<body>(?:(?:{_SYMBOL.pattern})\s*+)*+)(?:\[\s*(?P<number>{_NUMBER})\s*\])?"
    alternative = pp.Regex(pattern, as_match=True)
    rule = pp.Regex(_NONTERMINAL) + pp.Suppress(pp.Regex(_ARROW)) + pp.DelimitedList(alternative, "|")
    return rule.parse_with_tabs()


def _statements(lines: Sequence[str]) -> Iterator[tuple[list[int], str]]:
    """A line goes on after a backslash, and a line that starts with `|` goes on from the one before."""
    numbers: list[int] = []
    for number, line in enumerate(lines):
        if not line:
            continue
        if numbers and not lines[numbers[-1]].endswith("\\") and not line.lstrip().startswith("|"):
            yield numbers, "\n".join(lines[at].removesuffix("\\") for at in numbers)
            numbers = []
        numbers.append(number)
    if numbers:
        yield numbers, "\n".join(lines[at].removesuffix("\\") for at in numbers)


def _diagnose(statement: str, at: int) -> str:
    if not is_grammar(statement):
        return "a rule is a nonterminal, an arrow and alternatives: S -> 'label' A [0.4] | [0.6]"
    if statement[at] in "'\"":
        return "this quote is not closed, or stands after the alternative's probability"
    if statement[at] == "[":
        return "a probability is a number in square brackets, once at the end of its alternative"
    return f"'{statement[at]}' cannot stand here; put labels in quotes, and | between alternatives"


def _faults(rules: Sequence[Rule], slack: dict[str, float]) -> Iterator[tuple[int, str]]:
    totals: dict[str, Any] = dict.fromkeys((rule.head for rule in rules), 0.0)
    weighted = any(rule.probability is not None for rule in rules)
    for at, (head, body, probability) in enumerate(rules):
        for name, is_terminal in body:
            if not is_terminal and name not in totals:
                yield at, f"'{name}' has no rule; if it is a label, put it in quotes{suggest(name, totals)}"
        if weighted and probability is None:
            yield at, f"an alternative of '{head}' has no probability; give one to all alternatives, or to none"
        totals[head] += probability or 0
    for at, (head, _, _) in enumerate(rules if weighted else ()):
        if not abs(totals[head] - 1) <= min(slack[head], 0.5):
            yield at, f"the probabilities of '{head}' sum to {totals[head]:.4g}, but must sum to 1"
