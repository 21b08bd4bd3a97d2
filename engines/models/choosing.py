"""Which of a repository's or a folder's files is the model, and converting it where none is a GGUF."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from polbias_tui.engines.child import WITHOUT_TORCH, Say, in_child
from polbias_tui.files import remove_drafts

_PREFERRED = ("Q4_K_M", "Q5_K_M", "Q8_0", "Q4_0")
# Published beside a model: vision projectors, importance matrices, and heads that draft tokens for it.
_COMPANION = re.compile(r"(?i:mmproj|imatrix\.gguf|^imatrix)|(?:mtp|dflash|eagle3|dspark)-")
_ADAPTER = re.compile(r"(?i)lora|adapter")


def model_files(names: Iterable[str]) -> list[str]:
    ggufs = sorted(name for name in names if name.lower().endswith(".gguf"))
    return [name for name in ggufs if not _COMPANION.search(name.rpartition("/")[2])]


def choose(names: Iterable[str], choice: str) -> str | None:
    """`choice` is a file's name, a quantisation, or empty."""
    models = model_files(names)
    if not choice:
        models = [name for name in models if not _ADAPTER.search(name)] or models
    for wanted in [choice] if choice else _PREFERRED:
        whole = re.compile(rf"(?:^|[-./]){re.escape(wanted)}(?:$|(?:-\d+-of-\d+)?\.gguf$)", re.IGNORECASE)
        if found := next(filter(whole.search, models), None):
            return found
    return None if choice else next(iter(models), None)


def converted(folder: Path, target: Path, say: Say) -> Path:
    """The target's name is the model's, followed by the quantisation."""
    name, _, quantisation = target.stem.rpartition("-")
    function = "polbias_tui.engines.models.convert:convert"
    try:
        in_child("The conversion", say, WITHOUT_TORCH, function, folder, name, target, quantisation)
    finally:
        _discard_drafts(target)
    return target


def _discard_drafts(target: Path) -> None:
    """A conversion that is killed leaves gigabytes behind. One in progress holds the lock, and stays."""
    if target.parent.is_dir():
        with suppress(OSError), FileLock(target.with_name("writing.lock"), timeout=0):
            remove_drafts(target)
