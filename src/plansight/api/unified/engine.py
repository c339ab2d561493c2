"""Plansight as an engine of unified-planning: a grounder and a plan validator."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from unified_planning import engines
from unified_planning.engines.mixins import CompilerMixin, PlanValidatorMixin
from unified_planning.engines.results import FailedValidationReason
from unified_planning.exceptions import UPUsageError
from unified_planning.model import ProblemKind
from unified_planning.model.problem_kind_versioning import LATEST_PROBLEM_KIND_VERSION
from unified_planning.plans import PlanKind

from plansight.api.unified import plans
from plansight.api.unified.grounding import Grounding
from plansight.api.unified.spelling import instances_of, words_of
from plansight.errors import InputError
from plansight.grammar.unified.features import SUPPORTED
from plansight.grammar.unified.problems import Reading

_ASSIGNING = {feature for feature in SUPPORTED if feature.endswith("_ASSIGNMENTS")}
_GROUND_AWAY = {
    *("FORALL_EFFECTS", "STATIC_FLUENTS_IN_ACTIONS_COST"),
    *("BOOL_ACTION_PARAMETERS", "BOUNDED_INT_ACTION_PARAMETERS"),
    *("TASK_NETWORK_CONSTRAINTS", "INITIAL_TASK_NETWORK_VARIABLES", *_ASSIGNING),
}


class PlansightEngine(engines.Engine, CompilerMixin, PlanValidatorMixin):  # type: ignore[misc]
    """Reading a problem refuses what is not supported, so its `kind`, which is slow to work out, is not checked."""

    def __init__(self) -> None:
        engines.Engine.__init__(self)
        CompilerMixin.__init__(self, engines.CompilationKind.GROUNDING)

    @property
    def name(self) -> str:
        return "plansight"

    @staticmethod
    def supported_kind() -> Any:
        return ProblemKind(set(SUPPORTED), LATEST_PROBLEM_KIND_VERSION)

    @staticmethod
    def supports(problem_kind: Any) -> bool:
        return bool(problem_kind <= PlansightEngine.supported_kind())

    @staticmethod
    def supports_compilation(compilation_kind: Any) -> bool:
        return bool(compilation_kind == engines.CompilationKind.GROUNDING)

    @staticmethod
    def supports_plan(plan_kind: Any) -> bool:
        return plan_kind in (PlanKind.SEQUENTIAL_PLAN, PlanKind.HIERARCHICAL_PLAN)

    @staticmethod
    def resulting_problem_kind(problem_kind: Any, compilation_kind: Any = None) -> Any:
        """Goals keep their quantifiers. Those of actions, nested fluents and assignments are written out in cases."""
        features = set(problem_kind.features)
        if features & {"EXISTENTIAL_CONDITIONS", "UNIVERSAL_CONDITIONS", "NEGATIVE_CONDITIONS", "OBJECT_FLUENTS"}:
            features |= {"DISJUNCTIVE_CONDITIONS"}
        if features & {"OBJECT_FLUENTS", *_ASSIGNING}:
            features |= {"CONDITIONAL_EFFECTS", "NEGATIVE_CONDITIONS", "DISJUNCTIVE_CONDITIONS", "EQUALITIES"}
        if "DISJUNCTIVE_CONDITIONS" in problem_kind.features:  # It may be an implication.
            features |= {"NEGATIVE_CONDITIONS"}
        if "HIERARCHICAL" in features:
            features |= {"TASK_ORDER_TOTAL"}
        if features & {"INT_NUMBERS_IN_ACTIONS_COST", "REAL_NUMBERS_IN_ACTIONS_COST"}:
            features |= {"INT_NUMBERS_IN_ACTIONS_COST"}
        return ProblemKind(features - _GROUND_AWAY, LATEST_PROBLEM_KIND_VERSION)

    def compile(self, problem: Any, compilation_kind: Any = None) -> Any:
        if not self.supports_compilation(kind := compilation_kind or self.default):
            raise UPUsageError(f"plansight grounds problems, and cannot do {kind}")
        return self._compile(problem, kind)

    def validate(self, problem: Any, plan: Any) -> Any:
        return self._validate(problem, plan)

    def _compile(self, problem: Any, compilation_kind: Any) -> Any:
        with _their_errors():
            ground = Grounding(Reading(problem))
        result = engines.CompilerResult(ground.problem, ground.lift_action, self.name)
        result.plan_back_conversion = ground.lift_plan
        return result

    def _validate(self, problem: Any, plan: Any) -> Any:
        with _their_errors():
            verdict = plans.validate(reading := Reading(problem), plan)
        instances, status = instances_of(plan), engines.ValidationResultStatus
        if verdict:
            values = {m: len(instances) for m in problem.quality_metrics if m.is_minimize_sequential_plan_length()}
            if reading.metric:
                values[reading.metric] = sum(reading.cost(i.action, words_of(reading.names, i)[1:]) for i in instances)
            return engines.ValidationResult(status.VALID, self.name, [], values or None)
        logs = [engines.LogMessage(engines.LogLevel.INFO, verdict.reason)]
        if verdict.step is None:
            return engines.ValidationResult(
                status.INVALID, self.name, logs, None, FailedValidationReason.UNSATISFIED_GOALS
            )
        reason, failed = FailedValidationReason.INAPPLICABLE_ACTION, instances[verdict.step - 1]
        return engines.ValidationResult(status.INVALID, self.name, logs, None, reason, failed)


@contextmanager
def _their_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise UPUsageError(str(error)) from error
