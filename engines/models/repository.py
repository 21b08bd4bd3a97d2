"""From hf:org/repo@revision:choice to a GGUF file, and which revision that is."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import date
from pathlib import Path

from polbias_tui.engines.cache import cache_folder, written_whole
from polbias_tui.engines.child import Say, in_child
from polbias_tui.engines.models import hub
from polbias_tui.engines.models.architectures import architecture_of
from polbias_tui.engines.models.choosing import choose, converted, model_files
from polbias_tui.engines.models.header import SHARD
from polbias_tui.engines.models.quantisations import DEFAULT_QUANTISATION, require_quantisation
from polbias_tui.errors import PolbiasError

_FORM = re.compile(
    r"hf:(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>[^:@\s]+))?"
    r"(?::(?P<choice>[^@]*)(?:@(?P<late>[^:@\s]+))?)?"
)
_COMMIT = re.compile(r"[0-9a-f]{7,40}")
_MAIN = "main"


@dataclass(frozen=True)
class Reference:
    repository: str
    revision: str  # empty: the default branch, as it was when last fetched
    choice: str

    @property
    def folder(self) -> Path:
        return cache_folder() / "models" / self.repository

    def conversion(self, commit: str) -> Path:
        name = f"{Path(self.repository).name}-{self.choice.upper() or DEFAULT_QUANTISATION}.gguf"
        return self.folder / commit[:12] / name


@dataclass(frozen=True)
class _Fetched:
    revision: str
    commit: str
    when: str


def reference(source: str) -> Reference:
    if not (parts := _FORM.fullmatch(source)) or (parts["revision"] and parts["late"]):
        raise PolbiasError(f"'{source}' is not of the form hf:org/repo, or hf:org/repo@revision:Q4_K_M.")
    return Reference(parts["repository"], parts["revision"] or parts["late"] or "", parts["choice"] or "")


def from_hub(wanted: Reference, say: Say, refresh: bool = False) -> tuple[Path, str]:
    """The file and its revision. What is here needs no connection, unless a branch or a tag is named."""
    here = next(_cached(wanted), None)
    pinned = _COMMIT.fullmatch(wanted.revision)
    if here and (pinned or not (refresh or wanted.revision)):
        return here
    try:
        fetched: tuple[Path, str] = in_child("The download", say, f"{__name__}:fetch", wanted)
    except hub.Unreachable:
        if not here:
            raise
        say(f"No newer {wanted.repository} could be fetched, so revision {here[1]} is used.")
        return here
    finally:
        hub.discard_unfinished(say, wanted.repository)
    return fetched


def fetch(say: Say, wanted: Reference) -> tuple[Path, str]:
    revision = wanted.revision or _MAIN
    listed = hub.listing(wanted.repository, revision)
    path = _file_at(wanted, listed.commit) if not model_files(listed.files) else None
    path = path or _download(say, wanted, listed)
    when = f"committed on {listed.date}" if listed.date else f"downloaded on {date.today()}"
    history = _history(wanted)
    known = next((entry.when for entry in history if entry.commit == listed.commit), when)
    entry = _Fetched(revision, listed.commit, known)
    with written_whole(wanted.folder / "revisions.json") as draft:
        draft.write_text(json.dumps([astuple(one) for one in dict.fromkeys([entry, *history])]))
    return path, _described(entry)


def _download(say: Say, wanted: Reference, listed: hub.Listing) -> Path:
    repository, choice, commit = wanted.repository, wanted.choice, listed.commit
    if name := choose(listed.files, choice):
        pattern = f"{shard['stem']}-*-of-{shard['count']}*" if (shard := SHARD.fullmatch(name)) else name
        return hub.download(say, repository, [pattern], commit) / name
    if offered := model_files(listed.files):
        raise PolbiasError(f"{repository} has no GGUF that matches '{choice}'. It has: {', '.join(offered)}.")
    require_quantisation(choice, f"hf:{repository}")
    architecture_of(hub.download(say, repository, ["config.json"], commit), repository)
    return converted(hub.download(say, repository, hub.MODEL_FILES, commit), wanted.conversion(commit), say)


def _cached(wanted: Reference) -> Iterator[tuple[Path, str]]:
    """The best first: what polbias fetched, what other programs did, a conversion that names no commit."""
    revision, history = wanted.revision or _MAIN, _history(wanted)
    commits = {entry.commit for entry in history}
    others = [entry for entry in _snapshots(wanted.repository) if entry.commit not in commits]
    for entry in history + others:
        named = revision == entry.revision or (
            _COMMIT.fullmatch(revision) and entry.commit.startswith(revision)
        )
        if named and (path := _file_at(wanted, entry.commit)):
            yield path, _described(entry)
    if revision == _MAIN and (unnamed := wanted.conversion("")).is_file():
        yield unnamed, f"unrecorded, converted on {date.fromtimestamp(unnamed.stat().st_mtime)}"


def _snapshots(repository: str) -> Iterator[_Fetched]:
    """Those in Hugging Face's cache, the newest first. One with no name is taken for an earlier `main`."""
    folder = hub.repository_cache(repository)
    refs = [(ref.relative_to(folder / "refs").as_posix(), ref) for ref in folder.glob("refs/**/*")]
    named = [(name, ref.read_text().strip()) for name, ref in refs if ref.is_file()]
    tip = dict(named).get(_MAIN)
    for snapshot in sorted(
        folder.glob("snapshots/*"), key=lambda path: (path.name != tip, -path.stat().st_mtime)
    ):
        when = f"downloaded on {date.fromtimestamp(snapshot.stat().st_mtime)}"
        for name in [name for name, commit in named if commit == snapshot.name] or [_MAIN]:
            yield _Fetched(name, snapshot.name, when)


def _file_at(wanted: Reference, commit: str) -> Path | None:
    if wanted.conversion(commit).is_file():
        return wanted.conversion(commit)
    snapshot = hub.repository_cache(wanted.repository) / "snapshots" / commit
    names = [path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*") if path.is_file()]
    if not (name := choose(names, wanted.choice)):
        return None
    shard = SHARD.fullmatch(name)
    whole = not shard or sum(other.startswith(f"{shard['stem']}-0") for other in names) >= int(shard["count"])
    return snapshot / name if whole else None


def _history(wanted: Reference) -> list[_Fetched]:
    with suppress(OSError, ValueError, TypeError):
        return [_Fetched(*entry) for entry in json.loads((wanted.folder / "revisions.json").read_bytes())]
    return []


def _described(entry: _Fetched) -> str:
    return f"{entry.commit[:12]}, {entry.when}"
