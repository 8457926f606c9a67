"""What kind of file this is: to say so when the wrong one is given, and never to write over it."""

import os
import re
import tempfile
from pathlib import Path

from pyramid_envs.io.files import make_folder
from pyramid_envs.io.ledger import Ledger

POLICY = "a policy file"
RECORD = "a game record"
CONFIG = "a training config"
SWEEP = "a sweep file"
EVALUATION = "the results of an evaluation"
SCORE = "a score"
ANALYSIS = "an analysis"
REVIEW = "a review"
PICTURE = "a picture"
PAGE = "a web page"
_SB3_MODEL = "a stable-baselines3 model"
_CHECKPOINT = "a checkpoint's training state"
_LFS_POINTER = "a Git LFS pointer"

_BYTES_READ = 2**16
_OUR_JSON = rb'(?s)\A[^{\w]*\{.*"format"\s*:\s*"pyramid-envs '
_BY_CONTENT = {  # the first that matches, once any zero bytes are taken out
    rb'(?s)\A.{1,8}\{"__metadata__":\{("sha256":"\w+",)?"pyramid-envs policy"': POLICY,
    rb'(?s)\A.{1,8}\{"__metadata__":\{("sha256":"\w+",)?"state"': _CHECKPOINT,
    rb'(?s)\APK\x03\x04.{0,26}data\{\s*"': _SB3_MODEL,
    rb"(?s)\APK\x03\x04.{0,300}/data\.pkl": "a PyTorch file",
    rb"\APK\x03\x04": "a zip archive",
    rb"\A(\x89PNG|GIF8[79]a|(<\?xml[^>]*>\s*)?<svg)": PICTURE,
    rb"(?i)\A<!doctype html": PAGE,
    rb"\Aversion https://git-lfs": _LFS_POINTER,
    _OUR_JSON + b'evaluation"': EVALUATION,
    _OUR_JSON + b'score"': SCORE,
    _OUR_JSON + b'analysis"': ANALYSIS,
    _OUR_JSON + b'review"': REVIEW,
    _OUR_JSON + b"(tournament|sweep)": "part of a tournament or a sweep",
    _OUR_JSON + b"benchmark": "part of a benchmark",
    _OUR_JSON + b'record"': RECORD,  # last, since the others may hold one
    rb"\A\W*format_version,game,": EVALUATION,
    rb"\A\W*format_version,": "the log of a run, or a table of results",
    rb"(?m)^[\xbb-\xff]*configs? *:": SWEEP,
    rb"(?m)^[\xbb-\xff]*game *:": CONFIG,
}
_REMEDIES = {
    _SB3_MODEL: "; load it with SB3 and pass the model, or on the command line give a "
    "module:function that returns it",
    _CHECKPOINT: "; the policy is the .safetensors file beside it",
    _LFS_POINTER: "; fetch the real file with `git lfs pull`",
    SWEEP: "; run it with `pyramid-envs sweep`",
    CONFIG: "; run it with `pyramid-envs train`",
    RECORD: "; see it with `pyramid-envs replay`",
}


def check_kind(path: Path, wanted: str) -> None:
    """Refuse an input that is plainly something else. Its reader finds any other fault."""
    if (found := _kind_of(path)) not in (wanted, None):
        raise ValueError(f"{path} is {found}, not {wanted}{_REMEDIES.get(found or '', '')}")


def check_output(path: Path, kind: str) -> None:
    """Before the work, refuse to replace anything but an unedited output of this kind."""
    check_writable(path, kind)
    Ledger.for_outputs().check([path])


def write_output(path: Path, content: str | bytes) -> None:
    Ledger.for_outputs().write(path, content)


def check_replaceable(path: Path, kind: str) -> None:
    """Refuse to replace anything but a file of this kind, whoever wrote it."""
    check_writable(path, kind)
    if path.exists() and path.stat().st_size and _kind_of(path) != kind:
        raise ValueError(f"cannot write {path}: it exists, and is not {kind}; choose another name")


def check_writable(path: Path, kind: str) -> None:
    if path.exists():
        if not path.is_file():
            raise ValueError(f"cannot write {path}: it is a folder or a device")
        if (found := _kind_of(path)) not in (kind, None):
            raise ValueError(f"cannot write {path}: it is {found}; choose another name")
        if not os.access(path, os.W_OK):
            raise ValueError(f"cannot write {path}: it is read-only")
    try:
        make_folder(path.parent)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from None


def _kind_of(path: Path) -> str | None:
    if not path.is_file():  # a pipe can be read only once
        return None
    with path.open("rb") as file:
        start = file.read(_BYTES_READ).replace(b"\0", b"")  # which makes UTF-16 read as ASCII
    return next((kind for sign, kind in _BY_CONTENT.items() if re.search(sign, start)), None)
