"""Importing this module registers every game with OpenSpiel, as `pyramid_<name>`."""

from pyramid_envs.io.extras import require as _require

_require("pyspiel", "openspiel", "Playing through OpenSpiel")

from pyramid_envs.envs import openspiel as _adapter  # noqa: E402, F401
