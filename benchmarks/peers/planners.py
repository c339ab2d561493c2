"""Grounders and validators. A generator stops after its imports, after grounding, and after listing the states.

pytyr is GPL, and is called only from the benchmarks.
"""


def pytyr_steps(domain, problem):
    from pypddl.formalism import ParserOptions
    from pytyr.formalism.planning import Parser
    from pytyr.planning import ground, lifted
    from pyyggdrasil.execution import ExecutionContext

    yield
    options, context = ParserOptions(), ExecutionContext(1)
    task = lifted.Task(Parser(domain, options).parse_task(problem, options)).instantiate_ground_task(context).task
    yield
    search = ground.brfs.Options()
    search.goal_strategy = ground.ExhaustiveGoalStrategy()
    states = ground.StateRepositoryFactory().create(task)
    axioms = ground.AxiomEvaluatorFactory().create(task, context)
    successors = ground.SuccessorGeneratorFactory().create(task, context)
    yield ground.brfs.find_solution(task, states, axioms, successors, search)


def pymimir_steps(domain, problem):
    from pymimir.advanced import datasets, search

    yield
    context = search.SearchContext.create(domain, problem, search.SearchContextOptions(search.GroundedOptions()))
    yield
    options = datasets.StateSpaceOptions()
    options.remove_if_unsolvable = False
    yield datasets.StateSpace.create(context, options)


def pytyr(listing):
    steps = pytyr_steps("domain.pddl", "problem.pddl")
    return [next(steps) for _ in range(2 + listing)]


def read():
    from unified_planning.io import PDDLReader

    return PDDLReader().parse_problem("domain.pddl", "problem.pddl")


def ground(problem):
    from unified_planning.engines.compilers import Grounder

    return Grounder().compile(problem)


def validate():
    from unified_planning.engines import SequentialPlanValidator
    from unified_planning.io import PDDLReader

    problem = read()
    assert SequentialPlanValidator().validate(problem, PDDLReader().parse_plan(problem, "plan.txt"))
