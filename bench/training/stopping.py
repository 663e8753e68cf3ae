"""Which epoch is kept, and when training ends."""

import math
from collections.abc import Callable

from bench.training.regime import Regime

# The validation loss counts as falling when it is this share below its last low.
FALL = 0.005
# A screening run has this share of the patience.
SCREENING_PATIENCE = 0.25


class Stopping:
    """`guess` is the validation score of always answering the commonest training class.

    A slow starter can sit at that score for dozens of epochs while its validation loss falls.
    """

    def __init__(self, regime: Regime, guess: float) -> None:
        self._regime, self._guess = regime, guess
        self.best_score, self._its_loss, self.best_epoch = -math.inf, math.inf, 0
        self._low, self._low_epoch = math.inf, 0

    def is_best(self, epoch: int, score: float, val_loss: Callable[[], float]) -> bool:
        """Takes note of an epoch. A tie goes to the lower loss."""
        if score < self.best_score and not (self._regime.screening or self._has_not_started):
            return False
        loss = val_loss()
        if loss < (1 - FALL) * self._low:
            self._low, self._low_epoch = loss, epoch
        if (score, -loss) <= (self.best_score, -self._its_loss):
            return False
        self.best_score, self._its_loss, self.best_epoch = score, loss, epoch
        return True

    def is_over(self, epoch: int) -> bool:
        patience = self._regime.patience
        stalled = epoch - max(self.best_epoch, self._low_epoch)
        if self._regime.screening and stalled >= math.ceil(SCREENING_PATIENCE * patience):
            return True
        return (stalled if self._has_not_started else epoch - self.best_epoch) >= patience

    @property
    def _has_not_started(self) -> bool:
        return self.best_score <= self._guess
