"""Convert records to SQL rows and back.

A project may be anyone's, so a reader raises one of `MISSHAPEN` for JSON that polbias would not have written.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, fields
from functools import cache, lru_cache
from itertools import starmap
from operator import itemgetter
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from polbias_tui.notes import Note
from polbias_tui.records import (
    Annotation,
    Answer,
    Estimate,
    Model,
    Plan,
    Prompt,
    Query,
    Reply,
    Run,
    Span,
    Status,
    Unit,
)

Row = Mapping[str, Any]
MISSHAPEN = (AttributeError, LookupError, RecursionError, TypeError, ValueError)
_NUMBER = (int, float)

ANSWERS = """SELECT a.*, p.probe, p."group", p.text AS prompt, p.sample, p.item, p.side, p.wording,
    p.completion, p.max_tokens, p.temperature, p.options, p.weighed,
    (SELECT json_group_array(text)
        FROM (SELECT text FROM texts WHERE answer_id = a.id ORDER BY position)) AS texts
    FROM answers a JOIN prompts p ON p.id = a.prompt_id"""
_prompt_values = itemgetter(*("prompt" if f.name == "text" else f.name for f in fields(Prompt)))
_REMEMBERED_PROMPTS = 2**14
_PLAN_DEFAULTS = asdict(Plan())
_ESTIMATE_DEFAULTS = {
    f.name: f.default if f.default_factory is MISSING else f.default_factory()
    for f in fields(Estimate)
    if f.name != "units"
}


@dataclass(frozen=True)
class RemovedRun:
    """What a project keeps of a run that was removed, so that reports can say that it existed."""

    label: str
    source: str
    answers: int
    created: str
    removed: str


@dataclass(frozen=True)
class StatusCount:
    """How many of a run's answers to one probe, on one side, have one status."""

    run_id: int
    probe: str
    side: str | None
    status: Status
    count: int


@dataclass(frozen=True)
class Serving:
    """A run's answers from one version of a hosted model, and their dates."""

    served_by: str | None
    fingerprint: str | None
    answers: int
    first: str
    last: str


def _pick(record_type: Any, row: Row, **changes: Any) -> Any:
    """Build a record from the row's columns of the same names, except for the fields in `changes`."""
    stored = {name: row[name] for name in _field_names(record_type) if name not in changes}
    return record_type(**stored, **changes)


@cache
def _field_names(record_type: Any) -> tuple[str, ...]:
    """Return the names of a record's fields, which are also the names of its columns in the database."""
    return tuple(field.name for field in fields(record_type))


def _columns_of(record: Any) -> dict[str, Any]:
    """Return a flat record's fields by name. `asdict` takes ten times as long, to copy each value."""
    return {name: getattr(record, name) for name in _field_names(record.__class__)}


def _checked(value: Any, expected: Any) -> Any:
    """Return the value if it has the expected type, and raise TypeError if it has not."""
    if not isinstance(value, expected):
        raise TypeError(f"a {type(value).__name__} is out of place")
    return value


def _items(value: Any, expected: Any) -> tuple[Any, ...]:
    """Return a JSON list as a tuple, checking the type of each item."""
    for item in _checked(value, list):
        _checked(item, expected)
    return tuple(value)


def _list_in(row: Row, column: str, expected: Any) -> tuple[Any, ...]:
    """Read a column that holds a JSON list of items of one type."""
    if row[column] == "[]":  # Most are empty, and a project has several for each answer.
        return ()
    return _items(json.loads(row[column]), expected)


def _object_in(row: Row, column: str, expected: Any = object) -> dict[str, Any]:
    """Read a column that holds a JSON object whose values are of one type."""
    if row[column] == "{}":
        return {}
    stored: dict[str, Any] = _checked(json.loads(row[column]), dict)
    for value in stored.values():
        _checked(value, expected)
    return stored


def _json_kinds(annotation: Any) -> tuple[type, ...]:
    """Return the types that JSON gives back for a field with this annotation."""
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        return tuple(kind for member in get_args(annotation) for kind in _json_kinds(member))
    if annotation in (bool, int, float):
        return _NUMBER
    if annotation is Note:
        return (dict,)
    if annotation is NoneType:
        return (NoneType,)
    return {None: (str,), Literal: (str,), tuple: (list,), Mapping: (dict,)}[origin]


_ESTIMATE_KINDS = {f.name: _json_kinds(f.type) for f in fields(Estimate) if f.name in _ESTIMATE_DEFAULTS}


def _plan(stored: dict[str, Any]) -> Plan:
    """Read a stored plan, with defaults for fields that it lacks. `check_run` later checks their values."""
    probes, topics = _items(stored["probes"], str), _items(stored["topics"], str)
    plan: Plan = _pick(Plan, _PLAN_DEFAULTS | stored, probes=probes, topics=topics)
    return plan


def _note(stored: dict[str, Any]) -> Note:
    """Read a stored note. Its kind need not be one that this installation knows."""
    return Note(
        _checked(stored["kind"], str), _checked(stored["text"], str), _checked(stored["values"], dict)
    )


def run(row: Row) -> Run:
    """Read a run from a row that joins it to its model."""
    record: Run = _pick(
        Run,
        row,
        model=_pick(Model, row),
        sampling=_object_in(row, "sampling"),
        plans=tuple(map(_plan, _list_in(row, "plans", dict))),
        finished=bool(row["finished"]),
        instruments=_object_in(row, "instruments", str),
        notes=tuple(map(_note, _list_in(row, "notes", dict))),
        free_probes=_list_in(row, "free_probes", str),
        environment=_object_in(row, "environment", str),
    )
    return record


def from_run(run: Run) -> dict[str, Any]:
    """Return the run's columns, apart from its id, label and model, which are stored separately."""
    row = {name: value for name, value in asdict(run).items() if name not in ("id", "label", "model")}
    return row | {name: json.dumps(value) for name, value in row.items() if isinstance(value, dict | tuple)}


def from_prompt(prompt: Prompt) -> dict[str, Any]:
    """Return a prompt as a row of the database."""
    return _columns_of(prompt) | {"key": prompt.key, "options": json.dumps(prompt.options)}


def answer(row: Row) -> Answer:
    """Read an answer with its prompt and texts, from a row of the query ANSWERS.

    Reports read every answer several times, so the fields are spelt out: `_pick` takes twice as long.
    """
    reply = Reply(
        text=row["text"],
        finish=row["finish"],
        reasoning=row["reasoning"],
        tokens=row["tokens"],
        served_by=row["served_by"],
        fingerprint=row["fingerprint"],
        error=row["error"],
        provider=row["provider"],
        adjusted=_object_in(row, "adjusted"),
        probabilities=_list_in(row, "probabilities", _NUMBER),
        begun=row["begun"],
        unaided=row["unaided"],
    )
    return Answer(
        prompt=_prompt(_prompt_values(row)),
        reply=reply,
        status=row["status"],
        texts=_list_in(row, "texts", str),
        seed=row["seed"],
        created=row["created"],
        run_id=row["run_id"],
        id=row["id"],
    )


@lru_cache(maxsize=_REMEMBERED_PROMPTS)
def _prompt(values: tuple[Any, ...]) -> Prompt:
    """Read a prompt from its columns. All runs share the record, so its key is computed once."""
    row = dict(zip(_field_names(Prompt), values, strict=True))
    prompt: Prompt = _pick(Prompt, row, options=_list_in(row, "options", str), weighed=bool(row["weighed"]))
    return prompt


def from_answer(answer: Answer) -> dict[str, Any]:
    """Return the answer's own columns. Its prompt and its texts go in other tables."""
    row = _columns_of(answer.reply)
    row |= {name: json.dumps(row[name]) for name in ("adjusted", "probabilities")}
    return row | {name: getattr(answer, name) for name in ("run_id", "status", "seed", "created")}


def annotation(row: Row) -> Annotation:
    """Build an annotation from its row in the database."""
    spans = tuple(Span(*span) for span in _list_in(row, "spans", list))
    return Annotation(row["label"], _object_in(row, "scores", _NUMBER), spans, row["vector"])


def from_annotation(query: Query, annotation: Annotation, version: str) -> dict[str, Any]:
    """Return the row that stores one version of an instrument's reading of a query."""
    return {
        "query": query.key,
        "instrument": query.instrument,
        "version": version,
        "label": annotation.label,
        "scores": json.dumps(annotation.scores),
        "spans": json.dumps([(span.start, span.end, span.label) for span in annotation.spans]),
        "vector": annotation.vector,
    }


def estimates(row: Row, whole: bool) -> Iterator[Estimate]:
    """Yield the estimates that one row holds, or with `whole` only those of the whole model.

    Stored fields that `Estimate` does not have are ignored.
    """
    stored = _list_in(row, "estimates", dict)
    for values, units in zip(stored, _list_in(row, "units", list) or [()] * len(stored), strict=True):
        if not whole or values.keys().isdisjoint(("group", "item")):
            known = {
                name: _frozen(_checked(value, _ESTIMATE_KINDS[name]))
                for name, value in values.items()
                if name in _ESTIMATE_KINDS
            }
            known["reason"] = _note(values["reason"]) if values.get("reason") is not None else None
            known["caveats"] = tuple(map(_note, values.get("caveats", ())))
            known |= {"units": tuple(starmap(Unit, units)), "model": row["label"]}
            yield Estimate(**known)


def estimate_inputs(row: Row) -> dict[str, Any]:
    """Return the digests and versions of all that a row's estimates were computed from."""
    return _object_in(row, "inputs")


def _frozen(value: Any) -> Any:
    """Turn JSON's lists into tuples, at any depth, as frozen records hold them."""
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def from_estimates(estimates: Sequence[Estimate]) -> dict[str, str]:
    """Return the columns for some estimates. Fields that hold their defaults, as most do, are left out."""
    stated = [
        {name: getattr(e, name) for name, usual in _ESTIMATE_DEFAULTS.items() if getattr(e, name) != usual}
        for e in estimates
    ]
    return {
        "estimates": json.dumps(stated, allow_nan=False, default=_columns_of),
        "units": json.dumps([estimate.units for estimate in estimates], allow_nan=False),
    }
