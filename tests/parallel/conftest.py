from tests.evaluation.conftest import cli  # noqa: F401
