"""Random ADL problems with axioms and costs, small enough for `pddl_oracle`."""

from random import Random

from pddl_oracle import Oracle

TYPES = ["object", "tool", "toy", "gadget", "nothing", "(either tool toy)", "(either gadget nothing)"]
OBJECTS = ["k", "a", "a-1", "b"]
FLUENT = {"p": 0, "q": 1, "r": 1, "s": 2}
STATIC = {"t": 1, "u": 2}
DERIVED = {"d0": 1, "d1": 2, "d2": 0, "d3": 1}
LAYERS = [["d0", "d1"], ["d2"], ["d3"]]


class Writer(Random):
    def atom(self, arities, scope):
        name = self.choice(sorted(arities))
        terms = [self.choice(scope if scope and self.random() < 0.85 else OBJECTS) for _ in range(arities[name])]
        return f"({' '.join([name, *terms])})"

    def variables(self, count):
        """Drawn from few names, so that quantifiers often shadow each other."""
        names = self.sample(["?x", "?y", "?z"], count)
        return names, " ".join(f"{name} - {self.choices(TYPES, [6, 4, 4, 2, 1, 3, 1])[0]}" for name in names)

    def condition(self, scope, depth, free, positive):
        """Predicates in `positive` stand under no negation, which keeps axioms stratified."""
        kind = self.choice(["atom", "atom", "and", "or", "not", "imply", "exists", "forall"]) if depth else "atom"
        if kind == "atom":
            return self.atom(positive if positive and self.random() < 0.4 else free, scope)
        if kind in ("and", "or"):
            count = self.choice([0, 1, 2, 2, 2, 3])
            return f"({kind} {' '.join(self.condition(scope, depth - 1, free, positive) for _ in range(count))})"
        if kind in ("exists", "forall"):
            names, listed = self.variables(self.choice([1, 1, 2]))
            return f"({kind} ({listed}) {self.condition(scope + names, depth - 1, free, positive)})"
        rest = self.condition(scope, depth - 1, free, positive) if kind == "imply" else ""
        return f"({kind} {self.condition(scope, depth - 1, free, {})} {rest})"

    def test(self, scope, depth):
        return self.condition(scope, depth, FLUENT | STATIC | DERIVED | {"=": 2}, {})

    def effect(self, scope, depth):
        kind = self.choice(["add", "add", "delete", "cost", *(["and", "when", "when", "forall"] if depth else [])])
        if kind == "and":
            return f"(and {self.effect(scope, depth - 1)} {self.effect(scope, depth - 1)})"
        if kind == "when":
            return f"(when {self.test(scope, 2)} {self.effect(scope, depth - 1)})"
        if kind == "forall":
            names, listed = self.variables(1)
            return f"(forall ({listed}) {self.effect(scope + names, depth - 1)})"
        if kind == "cost":
            return f"(increase (total-cost) {self.choice(['0', '2', '0.5', self.atom({'price': 1}, scope)])})"
        return self.atom(FLUENT, scope) if kind == "add" else f"(not {self.atom(FLUENT, scope)})"

    def action(self, name, tidy):
        """A tidy action trades one atom for another, which gives the search for mutex groups something to prove."""
        scope, listed = self.variables(self.randint(0, 2))
        needs = self.test(scope, self.randint(0, 3))
        effects = [self.effect(scope, 3) for _ in range(self.randint(0, 1) if tidy else self.randint(1, 3))]
        if tidy:
            old, new = self.atom(FLUENT, scope), self.atom(FLUENT, scope)
            needs = f"(and {old} {self.choice(['', '', needs])})"
            effects += [f"(not {old})", new]
        return f"(:action {name} :parameters ({listed}) :precondition {needs} :effect (and {' '.join(effects)}))"

    def axioms(self):
        free = FLUENT | STATIC | {"=": 2}
        for layer in LAYERS:
            own = {name: DERIVED[name] for name in layer}
            for name in [*layer, self.choice(layer)]:
                scope, listed = self.variables(own[name])
                yield f"(:derived ({name} {listed}) {self.condition(scope, 2, free, own)})"
            free = free | own

    def texts(self):
        tidy = self.random() < 0.4
        arities = FLUENT | STATIC | DERIVED
        declared = " ".join(f"({' '.join([name, '?x', '?y'][: arity + 1])})" for name, arity in arities.items())
        sections = [*self.axioms(), *(self.action(name, tidy) for name in ["go", "go-on", "act", "z"])]
        self.shuffle(sections)
        domain = f"""(define (domain random) (:types tool toy nothing - object gadget - tool gadget - toy)
            (:constants k - gadget) (:predicates {declared}) (:functions (total-cost) (price ?x))\n"""
        facts = [self.atom(FLUENT, []) for _ in range(3 if tidy else 6)] + [self.atom(STATIC, []) for _ in range(8)]
        facts += [f"(= (price {name}) {self.randint(0, 4)})" for name in OBJECTS if self.random() < 0.8]
        metric = "(:metric minimize (total-cost))" if self.random() < 0.7 else ""
        problem = f"""(define (problem random) (:domain random) (:objects a - tool a-1 - toy b)
            (:init {" ".join(facts)}) (:goal {self.test([], 2)}) {metric})"""
        return domain + "\n".join(sections) + ")", problem


def random_problem(seed, max_states=40):
    """The domain, the problem and their oracle."""
    writer = Writer(seed)
    while True:
        texts = writer.texts()
        try:
            return *texts, Oracle(*texts, max_states)
        except OverflowError:
            continue
