from tests.arena.conftest import cli  # noqa: F401
