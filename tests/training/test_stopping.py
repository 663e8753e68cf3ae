import pytest

from bench.training.regime import Regime
from bench.training.stopping import Stopping

GUESS = 0.5


def ends(score, loss, **regime):
    """The last epoch and the best one, for a validation score and loss that follow the epoch."""
    stopping = Stopping(Regime(epochs=200, patience=20, **regime), GUESS)
    for epoch in range(1, 201):
        stopping.is_best(epoch, score(epoch), lambda: loss(epoch))  # noqa: B023
        if stopping.is_over(epoch):
            break
    return epoch, stopping.best_epoch


def falling(epoch):
    return 0.99**epoch


def test_a_run_ends_its_patience_after_its_best_score_whatever_the_loss():
    assert ends(lambda epoch: 0.9 if epoch == 5 else 0.6, falling) == (25, 5)


def test_a_slow_starter_is_waited_for_while_its_loss_falls():
    def late(epoch):
        return {1: GUESS, 60: 0.9}.get(epoch, 0.4)

    assert ends(late, falling) == (80, 60)
    assert ends(late, lambda epoch: 1.0) == (21, 1)


@pytest.mark.parametrize(("loss", "last"), [(lambda epoch: 1.0, 10), (falling, 25)])
def test_a_screening_run_ends_sooner_once_score_and_loss_both_stall(loss, last):
    assert ends(lambda epoch: 0.9 if epoch == 5 else 0.6, loss, screening=True) == (last, 5)
