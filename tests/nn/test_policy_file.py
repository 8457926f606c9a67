"""Damage to a policy file is noticed."""

import pytest

from pyramid_envs.nn.policy_file import load_policy
from tests.evaluation.support import small_snowman, untrained_policy


def test_a_flipped_bit_in_the_weights_or_the_header_is_refused(tmp_path):
    untrained_policy(small_snowman(), path := tmp_path / "policy.safetensors")
    whole = path.read_bytes()
    for place in (len(whole) - 100, whole.index(b"2000")):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with pytest.raises(ValueError, match=r"policy\.safetensors .*checksum does not match"):
            load_policy(path)
