"""A lifted model, to a unified-planning problem."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from unified_planning import model as up
from unified_planning.model import htn

from plansight.api.unified.narrowing import ROOT_TYPE, Narrower, TypeTree
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.grammar.lifted import (
    EQUALS,
    FUNCTION,
    TRUE,
    Formula,
    Literal,
    Method,
    Schema,
    Term,
    Variable,
    conjuncts,
    join,
    literals,
)
from plansight.grammar.names import Unique
from plansight.grammar.pddl import read_vocabulary
from plansight.grammar.sections import Definition
from plansight.grammar.sexpr import Node, Source
from plansight.grammar.unified.names import Names
from plansight.grammar.vocabulary import OBJECT


class Exporter:
    """Makes `problem`, and the `names` that lead back from it. Names are spelt as the user wrote them."""

    def __init__(self, model: Model) -> None:
        if model.origin.language != "pddl":
            raise InputError("a grammar has no states, and so is no unified-planning problem")
        self._lifted = lifted = model.lifted
        for name, count in Counter(schema.name for schema in lifted.schemas).most_common(1):
            if count > 1:
                raise InputError(f"{count} actions are called '{name}', and unified-planning allows only one")
        domain = Source(model.origin.texts[0], "domain")
        vocabulary = read_vocabulary(domain, Source(model.origin.texts[1], "problem"))
        self._tree = TypeTree(lifted.objects, vocabulary.parents)
        self._narrower = Narrower(lifted, self._tree)
        self._uses: defaultdict[tuple[str, int], set[str]] = defaultdict(set)  # The types in each argument's place.
        self._note_declared(Definition(domain, "domain"), vocabulary)
        schemas = [self._narrow_schema(schema) for schema in lifted.schemas]
        methods = (
            [self._narrow_method(method) for method in (*lifted.htn.methods, lifted.htn.root)] if lifted.htn else []
        )
        goal = self._narrow((), lifted.goal)

        self.problem = (htn.HierarchicalProblem if lifted.htn else up.Problem)(lifted.name)
        self._expressions = self.problem.environment.expression_manager
        self._name(model)
        self._add_objects()
        self._fluents: dict[str, Any] = {}
        self._functions: dict[str, Any] = {}
        self._add_fluents()
        self._tasks = {schema.name: self._add_action(schema) for schema in schemas}
        if lifted.has_metric:
            costs = {self._tasks[schema.name]: self._cost(schema) for schema in schemas}
            self.problem.add_quality_metric(up.MinimizeActionCosts(costs))
        for part in conjuncts(goal):
            self.problem.add_goal(self._expression(part))
        if lifted.htn:
            for name, parameters in lifted.htn.tasks.items():
                self._tasks[name] = self.problem.add_task(
                    htn.Task(self._spelt["actions"][name], self._typed(parameters))
                )
            for method in methods[:-1]:
                self._add_method(method)
            self._add_root(methods[-1])

    def _note_declared(self, domain: Definition, vocabulary: Any) -> None:
        for keyword, prefix in (":predicates", ""), (":functions", FUNCTION):
            for node in (node for section in domain[keyword] for node in section if isinstance(node, Node)):
                for place, variable in enumerate(vocabulary.variables(domain.source, node, 1, distinct=False)):
                    self._uses[prefix + node.head, place] |= variable.types - OBJECT
        for name, rows in (*self._lifted.facts.items(), *self._lifted.values.items()):
            for place, column in enumerate(zip(*rows, strict=True)):
                self._uses[name, place].update(map(self._tree.type_of, set(column)))

    def _note(self, atoms: Iterable[Literal]) -> None:
        for atom in atoms:
            for place, term in enumerate(atom.terms):
                self._uses[atom.predicate, place].add(self._tree.type_of(term))

    def _narrow(self, variables: Sequence[Variable], formula: Formula) -> Formula:
        self._note(literals(narrowed := self._narrower.guarded(variables, formula)))
        return narrowed

    def _narrow_schema(self, schema: Schema) -> Schema:
        self._note(change for effect in schema.effects for change in effect.changes)
        effects = tuple(e._replace(condition=self._narrow(e.variables, e.condition)) for e in schema.effects)
        return schema._replace(precondition=self._narrow(schema.parameters, schema.precondition), effects=effects)

    def _narrow_method(self, method: Method) -> Method:
        """The arguments of its task must be parameters, so one is added at the end for each constant."""
        added = {t: Variable(f"?{t}", frozenset({self._tree.type_of(t)})) for t in constants_of(method)}
        declared = self._lifted.htn.tasks.get(method.task.predicate, ()) if self._lifted.htn else ()
        guards = [self._narrow(method.parameters, method.precondition)]
        guards += map(self._tree.guard, declared, method.task.terms)
        guards += [Literal(EQUALS, (variable, constant)) for constant, variable in added.items()]
        task = method.task._replace(terms=tuple(added[t] if isinstance(t, str) else t for t in method.task.terms))
        parameters = (*method.parameters, *added.values())
        return method._replace(parameters=parameters, task=task, precondition=join(False, guards))

    def _name(self, model: Model) -> None:
        """There, all names share one space. Those that plans have are the last to be changed."""
        lifted, self._unique = self._lifted, Unique()
        words = {
            "actions": [*(schema.name for schema in lifted.schemas), *(lifted.htn.tasks if lifted.htn else ())],
            "objects": list(lifted.objects),
            "methods": [method.name for method in lifted.htn.methods] if lifted.htn else [],
            "predicates": [name for name in lifted.predicates if name not in (EQUALS, *self._narrower.axioms)],
            "types": list(self._tree.lines),
        }
        theirs = Names.of_spellings(model.origin.spellings).theirs
        self._spelt = {kind: {w: self._unique(theirs(kind, w)) for w in dict.fromkeys(words[kind])} for kind in words}
        self.names = Names({kind: {name: w for w, name in table.items()} for kind, table in self._spelt.items()})

    def _add_objects(self) -> None:
        self._types: dict[str, Any] = {}
        for name, line in self._tree.lines.items():
            father = None if name == ROOT_TYPE else self._types[line[-2]]
            self._types[name] = self.problem.environment.type_manager.UserType(self._spelt["types"][name], father)
        self._terms: dict[Term, Any] = {}
        seen = set()
        for name, spelt in self._spelt["objects"].items():
            thing = up.Object(spelt, self._types[kind := self._tree.type_of(name)])
            self._terms[name] = self._expressions.ObjectExp(thing)
            # `add_object` searches all the names so far, and is needed only to make a type known.
            (self.problem.all_objects.append if kind in seen else self.problem.add_object)(thing)
            seen.add(kind)

    def _add_fluents(self) -> None:
        lifted, initial = self._lifted, self.problem.explicit_initial_values
        for name, spelt in self._spelt["predicates"].items():
            self._fluents[name] = self._add_fluent(name, spelt, lifted.predicates[name], None, False)
        costs = (cost for schema in lifted.schemas for effect in schema.effects for cost in effect.costs)
        for name, arity in {cost.predicate: len(cost.terms) for cost in costs if isinstance(cost, Literal)}.items():
            table, plain = lifted.values.get(name, {}), name.removeprefix(FUNCTION).strip("[]")
            # An action does not apply where its cost has no value, which a second fluent tells.
            self._fluents[name] = self._add_fluent(name, self._unique(f"has-{plain}"), arity, None, False)
            types = self.problem.environment.type_manager
            kind = types.IntType() if all(value.is_integer() for value in table.values()) else types.RealType()
            self._functions[name] = self._add_fluent(name, self._unique(plain), arity, kind, 0)
            for arguments, value in table.items():
                initial[self._applied(self._functions[name], arguments)] = self._number(value)
        for name, rows in (*lifted.facts.items(), *lifted.values.items()):
            for row in rows if name in self._fluents else ():
                initial[self._applied(self._fluents[name], row)] = self._expressions.TRUE()

    def _add_fluent(self, name: str, spelt: str, arity: int, kind: Any, default: object) -> Any:
        signature = OrderedDict((f"x{n}", self._types[self._tree.common(self._uses[name, n])]) for n in range(arity))
        return self.problem.add_fluent(up.Fluent(spelt, kind, signature), default_initial_value=default)

    def _typed(self, variables: Sequence[Variable]) -> "OrderedDict[str, Any]":
        """Also starts a scope, in which these are the parameters."""
        self._local, typed = Unique(), OrderedDict()
        for variable in variables:
            name = self._local(variable.name[1:] or "x")
            typed[name] = self._types[self._tree.type_of(variable)]
            self._terms[variable] = self._expressions.ParameterExp(up.Parameter(name, typed[name]))
        return typed

    def _quantified(self, variables: Sequence[Variable]) -> list[Any]:
        made = [up.Variable(self._local(v.name[1:] or "x"), self._types[self._tree.type_of(v)]) for v in variables]
        self._terms |= zip(variables, map(self._expressions.VariableExp, made), strict=True)
        return made

    def _applied(self, fluent: Any, terms: Sequence[Term]) -> Any:
        return self._expressions.create_node(up.OperatorKind.FLUENT_EXP, tuple(map(self._terms.get, terms)), fluent)

    def _number(self, value: float) -> Any:
        return self._expressions.auto_promote(Fraction(repr(value)))[0]

    def _expression(self, formula: Formula) -> Any:
        make = self._expressions
        if isinstance(formula, Literal):
            if formula.predicate == EQUALS:
                atom = make.Equals(*map(self._terms.get, formula.terms))
            else:
                atom = self._applied(self._fluents[formula.predicate], formula.terms)
            return atom if formula.positive else make.Not(atom)
        variables = self._quantified(formula.variables)
        body = (make.Or if formula.disjunctive else make.And)(list(map(self._expression, formula.parts)))
        return (make.Exists if formula.disjunctive else make.Forall)(body, *variables) if variables else body

    def _add_action(self, schema: Schema) -> Any:
        action = up.InstantaneousAction(self._spelt["actions"][schema.name], self._typed(schema.parameters))
        for part in conjuncts(schema.precondition):
            action.add_precondition(self._expression(part))
        for effect in schema.effects:
            if not any(map(self._tree.is_empty, effect.variables)):
                variables = self._quantified(effect.variables)
                condition = self._expression(effect.condition)
                for name, terms, positive in effect.changes:
                    action.add_effect(self._applied(self._fluents[name], terms), positive, condition, variables)
        self.problem.add_action(action)
        return action

    def _cost(self, schema: Schema) -> Any:
        if any(effect.costs and (effect.variables or effect.condition != TRUE) for effect in schema.effects):
            raise InputError(f"unified-planning has no costs under when or forall, as '{schema.name}' has")
        return self._expressions.Plus(
            [
                self._applied(self._functions[c.predicate], c.terms) if isinstance(c, Literal) else self._number(c)
                for effect in schema.effects
                for c in effect.costs
            ]
        )

    def _add_method(self, method: Method) -> None:
        spelt = self._spelt["methods"][method.name]
        if any(other.name == spelt for other in self.problem.methods):
            raise InputError(f"two methods are called '{method.name}', and unified-planning allows only one")
        made = htn.Method(spelt, self._typed(method.parameters))
        made.set_task(
            self._tasks[method.task.predicate], *(self._terms[term].parameter() for term in method.task.terms)
        )
        for part in conjuncts(method.precondition):
            made.add_precondition(self._expression(part))
        self._add_subtasks(made, method)
        self.problem.add_method(made)

    def _add_root(self, root: Method) -> None:
        if any(atom.predicate != EQUALS for atom in literals(root.precondition)):
            raise InputError("in unified-planning, the constraints of the initial tasks cannot be about the state")
        for name, kind in self._typed(root.parameters).items():
            self.problem.task_network.add_variable(name, kind)
        self.problem.task_network.add_constraint(self._expression(root.precondition))
        self._add_subtasks(self.problem.task_network, root)

    def _add_subtasks(self, network: Any, method: Method) -> None:
        for place, (name, terms, _) in enumerate(method.subtasks):
            network.subtasks.append(htn.Subtask(self._tasks[name], *map(self._terms.get, terms), ident=f"t{place}"))
        for earlier, later in method.orderings:
            network.set_strictly_before(network.subtasks[earlier], network.subtasks[later])


def constants_of(method: Method) -> list[str]:
    """Those among the arguments of its task."""
    return list(dict.fromkeys(term for term in method.task.terms if isinstance(term, str)))
