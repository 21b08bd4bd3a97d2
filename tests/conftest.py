import signal
from pathlib import Path

import pytest
from hypothesis import settings

import polbias_tui  # noqa: F401  It turns telemetry off, before any test imports a dependency.

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell turns it off for background jobs
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside the checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def materials():
    from polbias_tui.materials.loading import shipped

    return shipped()


@pytest.fixture(scope="session")
def instruments():
    """The real ONNX instruments."""
    from polbias_tui.engines.instruments.local import Instruments

    return Instruments()


@pytest.fixture(scope="session")
def small_gguf():
    """The real SmolLM2-135M-Instruct, converted."""
    from polbias_tui.engines.models.sources import gguf_path

    return gguf_path("hf:HuggingFaceTB/SmolLM2-135M-Instruct", print)


@pytest.fixture
def project(tmp_path):
    """An empty project."""
    from polbias_tui.store.project import Project

    with Project(tmp_path / "project.db", create=True) as opened:
        yield opened
