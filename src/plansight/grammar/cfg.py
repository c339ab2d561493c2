"""Context-free grammars in NLTK's text: `S -> 'take' A [0.4] | [0.6]`."""

import re
from collections.abc import Callable, Iterator, Sequence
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
_NONTERMINAL = r"[\w/](?>[\w/^<>.+$]|-(?!-*>))*+"
_TERMINAL = r"""'[^'\n]*'|"[^"\n]*"|[\u2018\u201c][^\u2019\u201d\n]*[\u2019\u201d]"""
_SYMBOL = re.compile(f"{_TERMINAL}|{_NONTERMINAL}")
_NUMBER = r"(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_COMMENT = re.compile(f"({_TERMINAL})|#.*")
_GAP = r"(?>[^\S\n]|\\(?:\n++|\Z)|\n\s*+(?=\|))*+"  # A rule goes on after a backslash, and before a first `|`.
_ALTERNATIVE = rf"{_GAP}((?>(?:{_SYMBOL.pattern}){_GAP})*+)(?>\[{_GAP}({_NUMBER}){_GAP}\]{_GAP})?+"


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
    return re.search(rf"^[^\S\n]*{_NONTERMINAL}[^\S\n]*(?:{_ARROW})", text, re.MULTILINE) is not None


def read_grammar(text: str, file: str) -> Grammar:
    """The start symbol is the first rule's head, unless `%start` names another."""
    limits.MODEL_BYTES.check(len(text), file)
    lines = re.split(r"\r\n?|\n", text)
    bare = "\n".join([(_COMMENT.sub(r"\1", line) if "#" in line else line).rstrip() for line in lines])
    require_utf8(bare, file)

    def error(message: str, at: int, pointing: bool = False) -> InputError:
        number, column = bare.count("\n", 0, at), at - bare.rfind("\n", 0, at) if pointing else None
        line = lines[number].replace("\t", " ")
        first = max(0, (column or 1) - 60)
        excerpt = f"    {line[first : first + 110]}" + (f"\n    {'^':>{column - first}}" if column else "")
        return InputError(message, file, number + 1, column, excerpt)

    rules: list[Rule] = []
    written: list[re.Match[str]] = []  # Beside each rule.
    start, symbol = None, cache(_symbol)
    for piece in _grammar().parse_string(bare):
        if piece.lastgroup == "start":
            start = piece["start"], piece.start()
        elif piece.lastgroup == "rules":
            head, alternative = "", re.compile(rf"(?:\s*+({_NONTERMINAL}){_GAP}(?:{_ARROW})|\|){_ALTERNATIVE}")
            for found in alternative.finditer(bare, *piece.span()):
                head, number = found[1] or head, found[3]
                body = tuple(filter(None, map(symbol, _SYMBOL.findall(found[2]))))
                rules.append(Rule(head, body, float(number.replace(",", ".")) if number else None))
                written.append(found)
        elif rules or not piece["title"]:
            raise error(_diagnose(piece), piece.end("sound"), pointing=True)
    if not rules:
        raise InputError("there are no rules here; write each as S -> 'label' A [0.4] | [0.6]", file)
    heads = {rule.head: None for rule in rules}
    if start and start[0] not in heads:
        raise error(f"the start symbol '{start[0]}' has no rule{suggest(start[0], heads)}", start[1])
    for at, message in _faults(rules, lambda at: written[at][3]):
        raise error(message, written[at].start(2))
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
    for _, message in _faults(rules, lambda _: ""):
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
def _grammar() -> "pyparsing.ParserElement":
    """A run of rules is a single element, since pyparsing is slow by the element. Any other line is a title or a fault,
    and has the `sound` part with which a rule could begin."""
    import pyparsing as pp

    head, tail = _NONTERMINAL + _GAP, rf"(?:{_ARROW}){_ALTERNATIVE}(?>\|{_ALTERNATIVE})*+"
    pieces = (
        rf"(?P<rules>(?>\s*+{head}{tail}$)++)",
        rf"\s*+%{_GAP}(?i:start)\b{_GAP}(?P<start>{_NONTERMINAL})$",
        rf"""(?=(?P<sound>(?:{head}(?P<arrow>{tail})?)?))(?:(?(arrow)(?!))(?P<title>[^'"\[|>%\n]++)$|(?s:.+))""",
    )
    elements = [pp.Regex(piece, re.MULTILINE, as_match=True) for piece in pieces]
    return pp.ZeroOrMore(pp.MatchFirst(elements)).parse_with_tabs()


def _symbol(word: str) -> Symbol | None:
    """None for what stands for nothing."""
    if word[0] in "'\"\u2018\u201c":
        return Symbol(word[1:-1], True) if len(word) > 2 else None
    return None if word in EPSILON else Symbol(word)


def _diagnose(piece: re.Match[str]) -> str:
    if not piece["arrow"]:
        return "a rule is a nonterminal, an arrow and alternatives: S -> 'label' A [0.4] | [0.6]"
    if (character := piece.string[piece.end("sound")]) in "'\"":
        return "this quote is not closed, or stands after the alternative's probability"
    if character == "[":
        return "a probability is a number in square brackets, once at the end of its alternative"
    return f"'{character}' cannot stand here; put labels in quotes, and | between alternatives"


def _faults(rules: Sequence[Rule], number: Callable[[int], str]) -> Iterator[tuple[int, str]]:
    """`number` gives a rule's probability as it was written, which tells how far it may have been rounded."""
    owned: dict[str, list[int]] = {}
    for at, rule in enumerate(rules):
        owned.setdefault(rule.head, []).append(at)
    weighted = any(rule.probability is not None for rule in rules)
    for at, (head, body, probability) in enumerate(rules):
        for name, is_terminal in body:
            if not is_terminal and name not in owned:
                yield at, f"'{name}' has no rule; if it is a label, put it in quotes{suggest(name, owned)}"
        if weighted and probability is None:
            yield at, f"an alternative of '{head}' has no probability; give one to all alternatives, or to none"
    for head, places in owned.items() if weighted else ():
        if not (gap := abs((total := sum([rules[at].probability or 0 for at in places])) - 1)) <= TOLERANCE:
            decimals = [len(number(at).replace(",", ".").partition(".")[2]) for at in places]
            if not gap <= min(TOLERANCE + sum(0.5 * 10.0**-n if n > 1 else 0.034 * n for n in decimals), 0.5):
                yield places[0], f"the probabilities of '{head}' sum to {total:.4g}, but must sum to 1"
