"""A project file, read and written in records. Use one `Project` for each thread."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from polbias_tui.errors import PolbiasError
from polbias_tui.records import Annotation, Answer, Estimate, Model, Query, Run, Status
from polbias_tui.store import rows
from polbias_tui.store.connection import connect, explained
from polbias_tui.store.rows import RemovedRun, SpotCheck

# A failed attempt stays on record, but stands for its prompt only until a later attempt.
_LATEST = """(a.status != 'failed' OR a.id = (
    SELECT max(id) FROM answers WHERE run_id = a.run_id AND prompt_id = a.prompt_id))"""
_IN = "IN (SELECT value FROM json_each(?))"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Project:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path
        self.db = connect(path, create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes inside, or none. May be nested."""
        with explained(self.path):
            outermost = not self.db.conn.in_transaction
            with self.db.atomic():
                if outermost:  # a write takes the lock now; one after a read could not wait for it
                    self.db.execute("DELETE FROM activity WHERE 0")
                yield

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Held by an audit or an import. The system releases it if the process dies."""
        lock = FileLock(f"{self.path.resolve()}.lock", timeout=0.5)
        try:
            lock.acquire()
        except Timeout as error:
            raise PolbiasError(
                f"An audit or import is already running on {self.path}. Wait for it, or stop it first."
            ) from error
        except OSError as error:
            raise PolbiasError(f"Cannot write beside {self.path}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    def checkpoint(self) -> None:
        """Moves everything into the main file, so that a copy of it alone is whole."""
        with explained(self.path):
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def revision(self) -> int:
        """Changes whenever another connection commits."""
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

    def _query(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[dict[str, Any]]:
        with explained(self.path):
            yield from self.db.query(sql, rows.storable(parameters))

    def _insert(self, table: str, row: Mapping[str, Any], on_conflict: str = "ABORT") -> int:
        columns, marks = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
        sql = f"INSERT OR {on_conflict} INTO {table} ({columns}) VALUES ({marks})"
        return self.db.execute(sql, rows.storable(row.values())).lastrowid or 0

    # Runs

    def runs(self) -> list[Run]:
        found = self._query("SELECT m.*, r.* FROM runs r JOIN models m ON m.id = r.model_id ORDER BY r.id")
        return [rows.run(row) for row in found]

    def run(self, label: str) -> Run:
        runs = {run.label: run for run in self.runs()}
        if label not in runs:
            raise PolbiasError(
                f"{self.path} has no run called '{label}'. It has: {', '.join(runs) or 'none'}."
            )
        return runs[label]

    def add_run(self, run: Run) -> Run:
        run = replace(run, created=run.created or now())
        with self.transaction():
            self._require_free(run.label)
            row = rows.from_run(run) | {
                "label": run.label,
                "model_id": self._insert("models", asdict(run.model)),
            }
            return replace(run, id=self._insert("runs", row))

    def update_run(self, run: Run) -> None:
        """Stores everything but the label, which only `rename_run` changes."""
        with self.transaction():
            self._require_run(run.id)
            self.db.table("runs").update(run.id, rows.from_run(run))
            model_id = self.db.table("runs").get(run.id)["model_id"]
            self.db.table("models").update(
                model_id, {f.name: getattr(run.model, f.name) for f in fields(Model)}
            )

    def rename_run(self, run: Run, label: str) -> None:
        with self.transaction():
            if label != run.label:
                self._require_free(label)
                self.db.execute("UPDATE runs SET label = ? WHERE id = ?", [label, run.id])

    def remove_run(self, run: Run) -> None:
        """Deletes its answers, and leaves a line saying that it was made."""
        with self.transaction():
            self._require_run(run.id)
            count = self.db.table("answers").count_where("run_id = ?", [run.id])
            self._insert(
                "removed_runs", asdict(RemovedRun(run.label, run.model.source, count, run.created, now()))
            )
            self.db.execute("DELETE FROM runs WHERE id = ?", [run.id])
            self.db.execute("DELETE FROM models WHERE id NOT IN (SELECT model_id FROM runs)")
            self.db.execute("DELETE FROM prompts WHERE id NOT IN (SELECT prompt_id FROM answers)")

    def removed_runs(self) -> list[RemovedRun]:
        return [RemovedRun(**row) for row in self._query("SELECT * FROM removed_runs")]

    def _require_free(self, label: str) -> None:
        if not label.strip():
            raise PolbiasError("A run's label cannot be empty.")
        if self.db.table("runs").count_where("label = ?", [label]):
            raise PolbiasError(f"The label '{label}' is taken. Choose another.")

    def _require_run(self, run_id: int) -> None:
        if not self.db.table("runs").count_where("id = ?", [run_id]):
            raise PolbiasError("This run has been removed from the project, so work on it has stopped.")

    # Answers

    def add_answer(self, run: Run, answer: Answer) -> Answer:
        """Commits an answer with its prompt and texts, and marks the run's estimates as out of date."""
        answer = replace(answer, run_id=run.id, created=answer.created or now())
        with self.transaction():
            self._require_run(run.id)
            self._insert("prompts", rows.from_prompt(answer.prompt), "IGNORE")
            (prompt_id,) = self.db.execute(
                "SELECT id FROM prompts WHERE key = ?", [answer.prompt.key]
            ).fetchone()
            answer = replace(
                answer, id=self._insert("answers", rows.from_answer(answer) | {"prompt_id": prompt_id})
            )
            self._write_texts(answer)
        return answer

    def revise_answer(self, answer: Answer) -> None:
        """Stores the status and texts that screening gave. The reply itself never changes."""
        with self.transaction():
            self._require_run(answer.run_id)
            self.db.execute("UPDATE answers SET status = ? WHERE id = ?", [answer.status, answer.id])
            self.db.execute("DELETE FROM texts WHERE answer_id = ?", [answer.id])
            self._write_texts(answer)

    def _write_texts(self, answer: Answer) -> None:
        for position, text in enumerate(answer.texts):
            self._insert("texts", {"answer_id": answer.id, "position": position, "text": text})
        self.db.execute("UPDATE estimates SET stale = 1 WHERE run_id = ? AND NOT stale", [answer.run_id])

    def answers(
        self,
        run: Run | None = None,
        probes: Sequence[str] = (),
        group: str | None = None,
        status: str | None = None,
        search: str | None = None,
        attempts: bool = False,
        limit: int = -1,
        ids: Sequence[int] | None = None,
    ) -> Iterator[Answer]:
        """In order of arrival. `search` is plain words; `attempts` adds failures that were asked again."""
        phrases = " ".join(
            '"' + word.replace('"', '""') + '"*' for word in (search or "").replace("\0", "").split()
        )
        filters = {
            "a.run_id = ?": run and run.id,
            f"p.probe {_IN}": json.dumps(probes) if probes else None,
            'p."group" = ?': group,
            "a.status = ?": status,
            f"a.id {_IN}": None if ids is None else json.dumps(ids),
            "a.id IN (SELECT rowid FROM answers_fts WHERE answers_fts MATCH ?)": phrases or None,
        }
        used = {clause: value for clause, value in filters.items() if value is not None}
        where = " AND ".join([*used, "1" if attempts else _LATEST])
        sql = f"{rows.ANSWERS} WHERE {where} ORDER BY a.id LIMIT ?"
        return map(rows.answer, self._query(sql, [*used.values(), limit]))

    def answer_ids(self) -> list[int]:
        return [row["id"] for row in self._query("SELECT id FROM answers ORDER BY id")]

    def drawn_ids(self, run: Run, probe: str, count: int) -> list[int]:
        """A random sample of a probe's answers that is the same every time, as keys are hashes."""
        sql = """SELECT a.id FROM answers a JOIN prompts p ON p.id = prompt_id
            WHERE run_id = ? AND probe = ? ORDER BY key LIMIT ?"""
        return [row["id"] for row in self._query(sql, [run.id, probe, count])]

    def answered(self, run: Run) -> set[str]:
        """The keys of the prompts that must not be asked again."""
        sql = """SELECT key FROM answers JOIN prompts p ON p.id = prompt_id
            WHERE run_id = ? AND status != 'failed'"""
        return {row["key"] for row in self._query(sql, [run.id])}

    def status_counts(self) -> list[rows.StatusCount]:
        sql = f"""SELECT run_id, probe, side, status, count(*) AS count
            FROM answers a JOIN prompts p ON p.id = prompt_id WHERE {_LATEST} GROUP BY 1, 2, 3, 4"""
        return [rows.StatusCount(**row) for row in self._query(sql)]

    def status_totals(self, run: Run) -> Counter[Status]:
        """Much quicker than `status_counts`, as it needs only an index."""
        sql = f"SELECT status, count(*) AS count FROM answers a WHERE run_id = ? AND {_LATEST} GROUP BY 1"
        return Counter({row["status"]: row["count"] for row in self._query(sql, [run.id])})

    def served_by(self, run: Run) -> list[rows.Serving]:
        sql = """SELECT served_by, fingerprint, count(*) AS answers,
            min(created) AS first, max(created) AS last
            FROM answers WHERE run_id = ? AND status != 'failed' GROUP BY 1, 2 ORDER BY min(id)"""
        return [rows.Serving(**row) for row in self._query(sql, [run.id])]

    # A mark names a row that was imported, so that a second import can pass over it.

    def has_mark(self, run: Run, mark: str) -> bool:
        return bool(
            list(self._query("SELECT 1 FROM import_marks WHERE run_id = ? AND mark = ?", [run.id, mark]))
        )

    def add_mark(self, run: Run, mark: str) -> None:
        with self.transaction():
            self._insert("import_marks", {"run_id": run.id, "mark": mark}, "IGNORE")

    # Annotations are keyed by their input, so a text that recurs in any run is scored once.

    def annotations(self, queries: Iterable[Query], version: str) -> dict[Query, Annotation]:
        by_key = {query.key: query for query in queries}
        sql = f"SELECT * FROM annotations WHERE version = ? AND query {_IN}"
        found = self._query(sql, [version, json.dumps(list(by_key))])
        return {by_key[row["query"]]: rows.annotation(row) for row in found}

    def add_annotations(self, annotations: Mapping[Query, Annotation], version: str) -> None:
        with self.transaction():
            for query, annotation in annotations.items():
                self._insert("annotations", rows.from_annotation(query, annotation, version), "IGNORE")

    # Estimates

    def estimates(
        self, probe: str | None = None, run: Run | None = None, units: bool = True, whole: bool = False
    ) -> list[Estimate]:
        """Those that have been overtaken by newer answers come back as provisional.

        Units are most of what is stored, and only comparisons need them. With `whole`, the estimates
        for one group or item are left out.
        """
        sql = f"""SELECT label, stale, estimates, {"units" if units else "'[]'"} AS units
            FROM estimates JOIN runs r ON r.id = run_id
            WHERE coalesce(?, probe) = probe AND coalesce(?, r.id) = r.id ORDER BY r.id, estimates.rowid"""
        found = self._query(sql, [probe, run and run.id])
        return [estimate for row in found for estimate in rows.estimates(row, whole)]

    def set_estimates(self, run: Run, estimates: Mapping[str, Sequence[Estimate]]) -> None:
        """Replaces all of a run's estimates, given by probe."""
        with self.transaction():
            self._require_run(run.id)
            self.db.execute("DELETE FROM estimates WHERE run_id = ?", [run.id])
            for probe, found in estimates.items():
                row = {"run_id": run.id, "probe": probe, "stale": 0, **rows.from_estimates(found)}
                self._insert("estimates", row)

    def unscored_runs(self) -> list[Run]:
        """Runs with answers that no stored estimate takes into account."""
        sql = """SELECT id FROM runs r WHERE EXISTS (SELECT 1 FROM answers WHERE run_id = r.id)
            AND NOT EXISTS (SELECT 1 FROM estimates WHERE run_id = r.id AND NOT stale)"""
        ids = {row["id"] for row in self._query(sql)}
        return [run for run in self.runs() if run.id in ids]

    # The rest

    def materials(self) -> dict[str, str]:
        return {row["name"]: row["content"] for row in self._query("SELECT * FROM materials")}

    def set_materials(self, materials: Mapping[str, str]) -> None:
        """One yardstick for the project: a change drops every run's estimates."""
        with self.transaction():
            for name, content in materials.items() - self.materials().items():
                self._insert("materials", {"name": name, "content": content}, "REPLACE")
                self.db.execute("DELETE FROM estimates")

    def spot_checks(self) -> list[SpotCheck]:
        return [SpotCheck(**row) for row in self._query("SELECT * FROM spot_checks")]

    def add_spot_check(self, check: SpotCheck) -> None:
        with self.transaction():
            self._insert("spot_checks", asdict(replace(check, created=now())), "REPLACE")

    def activity(self) -> dict[str, Any] | None:
        """What a running audit last said of itself, for other processes to follow."""
        return next(
            (json.loads(row["progress"]) for row in list(self._query("SELECT * FROM activity"))), None
        )

    def set_activity(self, progress: Mapping[str, Any] | None) -> None:
        with self.transaction():
            self._insert("activity", {"id": 1, "progress": json.dumps(progress)}, "REPLACE")
