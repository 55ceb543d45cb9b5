import pytest

from webcluster.engine.encoders.onnx import OnnxEncoder
from webcluster.settings import Settings


@pytest.fixture(scope="session")
def real_encoder():
    """The default model, from the hub's cache; the first run downloads it."""
    return OnnxEncoder(Settings.model_fields["model"].default)
