import os
import subprocess
import sys
from pathlib import Path

import pytest

import pyramid_envs as pe


@pytest.mark.parametrize("name", pe.list_games())
def test_the_property_tests_pass_with_bounds_checks_on(name):
    tests = Path(__file__).with_name(f"test_{name}_properties.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", str(tests)]
    variables = {**os.environ, "NUMBA_BOUNDSCHECK": "1"}
    result = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:]
