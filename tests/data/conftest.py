import pytest

from bench.data.registry import download
from tests.loopback import serve


@pytest.fixture
def server(isolated_data, monkeypatch, tmp_path_factory):
    """A loopback server of an empty folder. It is also the mirror, so no real host is asked."""
    monkeypatch.setattr(download, "_unreachable_until", {})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve(tmp_path_factory.mktemp("served")) as running:
        monkeypatch.setenv("BENCH_MIRROR", running.url)
        yield running
