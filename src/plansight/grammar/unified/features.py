"""Which of unified-planning's features are read, by its own names for them."""

from typing import Any

from plansight.errors import InputError

SUPPORTED = frozenset(
    {
        *("ACTION_BASED", "HIERARCHICAL", "FLAT_TYPING", "HIERARCHICAL_TYPING", "OBJECT_FLUENTS", "BOUNDED_TYPES"),
        *("NEGATIVE_CONDITIONS", "DISJUNCTIVE_CONDITIONS", "EQUALITIES", "EXISTENTIAL_CONDITIONS"),
        *("UNIVERSAL_CONDITIONS", "CONDITIONAL_EFFECTS", "FORALL_EFFECTS"),
        *("STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS", "FLUENTS_IN_BOOLEAN_ASSIGNMENTS"),
        *("STATIC_FLUENTS_IN_OBJECT_ASSIGNMENTS", "FLUENTS_IN_OBJECT_ASSIGNMENTS"),
        *("BOOL_FLUENT_PARAMETERS", "BOUNDED_INT_FLUENT_PARAMETERS"),
        *("BOOL_ACTION_PARAMETERS", "BOUNDED_INT_ACTION_PARAMETERS"),
        *("ACTIONS_COST", "PLAN_LENGTH", "MAKESPAN", "STATIC_FLUENTS_IN_ACTIONS_COST", "UNDEFINED_INITIAL_NUMERIC"),
        *("INT_NUMBERS_IN_ACTIONS_COST", "REAL_NUMBERS_IN_ACTIONS_COST"),
        *("METHOD_PRECONDITIONS", "TASK_NETWORK_CONSTRAINTS", "INITIAL_TASK_NETWORK_VARIABLES"),
        *("TASK_ORDER_TOTAL", "TASK_ORDER_PARTIAL"),
    }
)


class Unsupported(InputError):
    """Raised where a feature is met, since `problem.kind` takes longer than the whole conversion."""

    def __init__(self, where: str, *features: str) -> None:
        super().__init__(where)
        self.features = features

    def refusal(self, problem: Any) -> InputError:
        features = sorted({*self.features, *problem.kind.features} - SUPPORTED)
        listed = f"features that are not supported: {', '.join(features)}" if features else "what is not supported"
        return InputError(f"this unified-planning problem has {listed}; {self.message}")
