"""Information criteria, for choosing between models."""

from dataclasses import dataclass
from math import log


@dataclass(frozen=True)
class Evidence:
    """How well a model explains some data. For AIC and BIC, lower is better."""

    log_likelihood: float
    length: int
    """The number of observations."""
    parameters: int
    """The number of free parameters."""

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return self.parameters * log(max(self.length, 1)) - 2 * self.log_likelihood
