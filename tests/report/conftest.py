import pytest


@pytest.fixture
def drawn(monkeypatch):
    """Stands in for matplotlib, which is slow, and lists the plots that were asked for."""
    plots = []

    def render(plot, data, labels, stamp):
        plots.append(plot)
        return [stamp.encode()] * 2

    monkeypatch.setattr("bench.report.figures.drawing.render", render)
    return plots
