"""A PDDL or HDDL domain and problem, to a lifted model."""

from collections import defaultdict

from plansight.errors import counted
from plansight.grammar.formulas import FormulaReader, scope_of
from plansight.grammar.hddl import read_htn
from plansight.grammar.lifted import EQUALS, TRUE, Axiom, Formula, Literal, Problem, Schema, Stratum, join, negate
from plansight.grammar.sections import Definition
from plansight.grammar.sexpr import Node, Source
from plansight.grammar.strata import stratify
from plansight.grammar.vocabulary import Vocabulary, is_name


def read_pddl(domain_source: Source, problem_source: Source) -> Problem:
    """Features are accepted or refused where they are used; real files' `:requirements` are too often wrong."""
    domain = Definition(domain_source, "domain")
    problem = Definition(problem_source, "problem")
    vocabulary = _declare(domain, problem)
    in_domain = FormulaReader(domain_source, vocabulary)
    in_problem = FormulaReader(problem_source, vocabulary)
    strata = _read_axioms(domain, in_domain)
    schemas = tuple(_read_action(domain, node, in_domain) for node in domain[":action"])
    facts, values = _read_init(problem, in_problem)
    return Problem(
        domain_name=domain.name,
        name=problem.name,
        objects=vocabulary.objects,
        predicates=vocabulary.predicates,
        schemas=schemas,
        strata=strata,
        facts=facts,
        values=values,
        goal=_read_goal(problem, in_problem),
        has_metric=_read_metric(problem, in_problem),
        spellings=_spellings(domain, problem),
        htn=read_htn(domain, problem, vocabulary, schemas),
    )


def read_vocabulary(domain: Source, problem: Source) -> Vocabulary:
    """For reading further formulas about a problem."""
    return _declare(Definition(domain, "domain"), Definition(problem, "problem"))


def _declare(domain: Definition, problem: Definition) -> Vocabulary:
    vocabulary = Vocabulary()
    reader = FormulaReader(domain.source, vocabulary)
    for section in domain[":types"]:
        vocabulary.declare_types(domain.source, section)
    # The problem's objects come before the actions are read, since real domains name them without declaring them.
    for definition, keyword in ((domain, ":constants"), (problem, ":objects")):
        for section in definition[keyword]:
            vocabulary.declare_objects(definition.source, section)
    for section in domain[":predicates"]:
        for index in range(1, len(section)):
            vocabulary.declare_predicate(domain.source, reader.child(section, index, "a predicate"))
    for section in domain[":functions"]:
        vocabulary.declare_functions(domain.source, section)
    for section in domain[":derived"]:
        if len(section) != 3:
            raise domain.source.error("expected (:derived (NAME VARIABLES) CONDITION)", section)
        head = reader.child(section, 1, "the derived predicate")
        if head.head == EQUALS:
            raise domain.source.error("equality cannot be redefined", head)
        vocabulary.declare_predicate(domain.source, head)
        vocabulary.derived.add(head.head)
    return vocabulary


def _read_axioms(domain: Definition, reader: FormulaReader) -> tuple[Stratum, ...]:
    sections = domain[":derived"]
    axioms = []
    for node in sections:
        parameters = reader.vocabulary.variables(domain.source, node[1], 1)
        axioms.append(Axiom(node[1].head, parameters, reader.condition(node, 2, scope_of(parameters))))
    return stratify(axioms, lambda message, index: domain.source.error(message, sections[index][1]))


def _read_action(domain: Definition, node: Node, reader: FormulaReader) -> Schema:
    if len(node) < 2 or not is_name(node[1]):
        raise domain.source.error("expected the action's name after :action", node, 1)
    at = domain.properties(node, 2, (":parameters", ":precondition", ":effect"))
    listed = reader.child(node, at[":parameters"], "the parameters") if ":parameters" in at else Node()
    parameters = reader.vocabulary.variables(domain.source, listed)
    scope = scope_of(parameters)
    required = [reader.condition(node, at[":precondition"], scope) if ":precondition" in at else TRUE]
    effects = reader.effects(node, at[":effect"], scope) if ":effect" in at else []
    # In PDDL, an action does not apply where its cost has no value.
    for effect in effects:
        for cost in effect.costs:
            if isinstance(cost, Literal):
                required.append(join(False, [join(True, [negate(effect.condition), cost])], effect.variables))
    return Schema(node[1], parameters, join(False, required), tuple(effects))


def _read_init(
    problem: Definition, reader: FormulaReader
) -> tuple[dict[str, list[list[str]]], dict[str, dict[tuple[str, ...], float]]]:
    vocabulary, source = reader.vocabulary, problem.source
    facts: defaultdict[str, list[list[str]]] = defaultdict(list)
    values: defaultdict[str, dict[tuple[str, ...], float]] = defaultdict(dict)
    denied: list[tuple[Node, Literal]] = []
    lengths = {name: arity + 1 for name, arity in vocabulary.predicates.items() if name not in vocabulary.derived}
    del lengths[EQUALS]
    known = set(vocabulary.objects).issuperset

    sections = list(problem[":init"])
    for section in sections:
        for index in range(1, len(section)):
            node = section[index]
            try:  # A well-formed fact, of which there may be millions, skips the checks that explain faults.
                if type(node) is Node and lengths[node[0]] == len(node) and known(arguments := node[1:]):
                    facts[node[0]].append(arguments)
                    continue
            except (LookupError, TypeError):
                pass
            node = reader.child(section, index, "a fact")
            if node.head == "and":
                sections.append(node)
            elif node.head == "not" and len(node) == 2:
                denied.append((node, reader.atom(reader.child(node, 1, "an atom"), {})))
            elif node.head == EQUALS and len(node) == 3 and isinstance(node[1], Node):
                _read_value(node, reader, values)
            elif node:
                name = reader.atom(node, {}).predicate
                raise source.error(f"'{name}' is derived, so the initial state cannot list it", node, 0)

    stated = {name: set(map(tuple, facts.get(name, ()))) for name in {atom.predicate for _, atom in denied}}
    for node, atom in denied:
        if atom.terms in stated[atom.predicate]:
            raise source.error("the initial state lists this atom as both true and false", node)
    return dict(facts), dict(values)


def _read_value(node: Node, reader: FormulaReader, values: defaultdict[str, dict[tuple[str, ...], float]]) -> None:
    function, value = reader.function(node[1], {}), reader.price(node, 2)
    if values[function.predicate].setdefault(tuple(node[1][1:]), value) != value:
        raise reader.source.error("this function already has another value for these arguments", node)


def _read_goal(problem: Definition, reader: FormulaReader) -> Formula:
    node = problem.only(":goal")
    if node is None or len(node) == 1:
        return TRUE
    if len(node) > 2:
        message = f":goal takes one condition, but has {counted(len(node) - 1, 'part')}; put (and ...) around them"
        raise problem.source.error(message, node, 2)
    return reader.condition(node, 1, {})


def _read_metric(problem: Definition, reader: FormulaReader) -> bool:
    """Whether costs count. Without a metric, or with `total-time`, each action costs 1."""
    node = problem.only(":metric")
    if node is None or node[1:] in (["minimize", ["total-time"]], ["minimize", "total-time"]):
        return False
    if node[1:] not in (["minimize", ["total-cost"]], ["minimize", "total-cost"]):
        raise reader.unsupported("general numeric metrics", node, "write (:metric minimize (total-cost))")
    return True


def _spellings(domain: Definition, problem: Definition) -> dict[str, dict[str, str]]:
    predicates = [node for section in domain[":predicates"] for node in section[1:]]
    objects: dict[str, str] = {}
    for definition, keyword in ((problem, ":objects"), (domain, ":constants")):
        for section in definition[keyword]:
            objects |= definition.source.spellings(section, len(section))
    spelt = domain.source.spellings
    return {
        "objects": objects,
        "predicates": {k: v for node in predicates for k, v in spelt(node, 1).items()},
        "actions": {k: v for node in domain[":action"] + domain[":task"] for k, v in spelt(node, 2).items()},
        "methods": {k: v for node in domain[":method"] for k, v in spelt(node, 2).items()},
    }
