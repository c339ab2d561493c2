"""The goal seekers of Baker, Saxe and Tenenbaum (Cognition 2009), and their parameters."""

from dataclasses import dataclass

from plansight.errors import InputError
from plansight.support.checks import require_choice, require_number, require_probability

AGENTS = ("fixed", "switching", "subgoals")
FORESIGHTS = ("optimal", "relaxed")
BETA, GAMMA, KAPPA = 3.0, 0.1, 0.5


@dataclass(frozen=True)
class Agent:
    """`gamma` is 0 but for the switching agent, and `kappa` but for the one with subgoals."""

    name: str = "fixed"
    beta: float = BETA
    gamma: float = 0.0
    kappa: float = 0.0
    lapse: float = 0.0
    foresight: str = "optimal"  # Or it judges the way ahead by relaxed plans, blind to what its actions undo.

    @classmethod
    def given(
        cls,
        name: str | None,
        beta: float | None,
        gamma: float | None,
        kappa: float | None,
        lapse: float | None,
        foresight: str | None,
    ) -> "Agent":
        """Without a name, the parameters say which agent is meant."""
        name = name or ("switching" if gamma is not None else "fixed" if kappa is None else "subgoals")
        require_choice("agent", name, AGENTS)
        foresight = foresight or "optimal"
        require_choice("foresight", foresight, FORESIGHTS)
        beta = BETA if beta is None else beta
        require_number("beta", beta, 1_000_000)
        require_probability("lapse", lapse)
        for option, value, owner in ("gamma", gamma, "switching"), ("kappa", kappa, "subgoals"):
            if value is not None and owner != name:
                raise InputError(f"{option} belongs to the agent '{owner}', not to '{name}'")
            require_probability(option, value)
        gamma = GAMMA * (name == "switching") if gamma is None else gamma
        kappa = KAPPA * (name == "subgoals") if kappa is None else kappa
        return cls(name, float(beta), float(gamma), float(kappa), float(lapse or 0), foresight)
