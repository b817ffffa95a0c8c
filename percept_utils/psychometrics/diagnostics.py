"""How far a fit's draws can be trusted."""

from dataclasses import dataclass

MAX_R_HAT, MIN_ESS = 1.01, 400


class ConvergenceWarning(UserWarning):
    """The draws may not represent the posterior."""


@dataclass(frozen=True)
class Diagnostics:
    """The worst values over all parameters, rank-normalised as in Vehtari et al. (2021)."""

    r_hat: float
    bulk_ess: float
    divergences: int

    @property
    def converged(self) -> bool:
        return self.r_hat <= MAX_R_HAT and self.bulk_ess >= MIN_ESS and self.divergences == 0

    @property
    def advice(self) -> str:
        return f"The fit has not converged: {self}. Ask for more draws, or check the data."

    def __str__(self) -> str:
        return (
            f"R-hat {self.r_hat:.3f}, bulk ESS {self.bulk_ess:.0f}, {self.divergences} divergences"
        )
