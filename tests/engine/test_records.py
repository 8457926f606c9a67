import json

import pytest

import pyramid_envs as pe
from pyramid_envs.engine import record_format

RECORD = {
    "format": "pyramid-envs record",
    "format_version": 1,
    "game": "freeze_tag",
    "version": 0,
    "options": {"num_players": 2, "max_decisions": 2000},
    "moves": ["roll s", "b1-b2", "roll l", "b5-b4"],
}
TEXT = json.dumps(RECORD, indent=1)


def load(tmp_path, content):
    path = tmp_path / "game.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return pe.load_record(path)


def changed(**changes):
    return json.dumps(RECORD | changes)


def test_format_version_1_is_read_and_written(tmp_path):
    load(tmp_path, TEXT).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == RECORD


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("roll s", " Roll  S").replace("freeze_tag", "Freeze Tag"),
    ],
)
def test_a_record_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert load(tmp_path, content).history == RECORD["moves"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT[: TEXT.index("roll l") + 3], "cut off at move 3"),
        (TEXT.replace("b5-b4", "b5-b1"), "at move 4: move 'b5-b1' is illegal"),
        (changed(moves=["roll s", 7]), "at move 2"),
        (changed(moves="roll s"), '"moves" must be a list'),
        (changed(format_version=2), "newer pyramid-envs"),
        (changed(version=3), "no version 3"),
        (changed(options={"version": 0}), "option 'version'"),
        (changed(players=["one"]), '"players" must name each seat'),
        (changed(moves=["roll s"] * (record_format.MAX_LENGTH + 1)), "limit of 250,000 moves"),
        (TEXT.replace('"version"', '"game"'), "'game' appears twice"),
        ("[" * 100_000, "limit of 8 levels"),
        (" " * (record_format.MAX_BYTES + 1), "limit of 8,388,608 bytes"),
        ("", "not a game record"),
        (b"\x89PNG\r\n\x1a\n\xff", "not a game record"),
        (b"GIF89a" + b"[" * 20, "not a game record"),
    ],
    ids=range(15),
)
def test_a_bad_record_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=rf"game\.json.*{message}"):
        load(tmp_path, content)


def test_a_folder_is_no_place_for_a_record(tmp_path):
    with pytest.raises(OSError, match=r"cannot write \.: it is a folder"):
        load(tmp_path, TEXT).save(".")


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    state = load(tmp_path, TEXT)

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=r"cannot write .*game\.json: No space left"):
        state.save(tmp_path / "game.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == [TEXT]
