"""Copying runs from one project to another row by row, which is far faster than record by record."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from polbias_tui.records import Prompt, Run
from polbias_tui.store import rows
from polbias_tui.store.answers import Answers
from polbias_tui.store.connection import explain_damaged_json
from polbias_tui.store.file import IN, insert_statement

_RUNS = "SELECT value FROM json_each(:runs)"
_ANSWERS = f"SELECT id FROM answers WHERE run_id IN ({_RUNS})"
# For each table, these are the rows that belong to the runs, and the table to which each id in them refers.
_COPIED: dict[str, tuple[str, dict[str, str]]] = {
    "prompts": (f"id IN (SELECT prompt_id FROM answers WHERE run_id IN ({_RUNS}))", {"id": "prompts"}),
    "answers": (f"run_id IN ({_RUNS})", {"id": "answers", "run_id": "runs", "prompt_id": "prompts"}),
    "texts": (f"answer_id IN ({_ANSWERS})", {"answer_id": "answers"}),
    "queries": (f"run_id IN ({_RUNS})", {"run_id": "runs"}),
    "annotations": (f"query IN (SELECT query FROM queries WHERE run_id IN ({_RUNS}))", {}),
    "estimates": (f"run_id IN ({_RUNS})", {"run_id": "runs"}),
}


class Merging(Answers):
    def append_runs(self, other: "Merging", labels: Mapping[int, str]) -> list[Run]:
        """Copy runs of another project with their answers, annotations and estimates, all or nothing.

        `labels` has the new label of each run to copy, by its id there. An annotation that this project
        has already is kept.
        """
        theirs = {run.id: run for run in other.runs()}
        with self.transaction():
            added = {id_: self.add_run(replace(theirs[id_], label=label)) for id_, label in labels.items()}
            shifts = {table: self._largest_id(table) for table in ("prompts", "answers")}

            def new_id(table: str, old_id: int) -> int:
                """Return the id that a copied row gets here, so that it cannot collide with this project's
                own.
                """
                return added[old_id].id if table == "runs" else old_id + shifts[table]

            for table, (condition, ids) in _COPIED.items():
                order = "" if table == "queries" else "ORDER BY rowid"
                sql = f"SELECT * FROM {table} WHERE {condition} {order}"
                copied = [
                    row | {column: new_id(target, row[column]) for column, target in ids.items()}
                    for row in other.db.query(sql, {"runs": json.dumps(list(labels))})
                ]
                self._insert_many(table, copied, "IGNORE" if table == "annotations" else "ABORT")
        return list(added.values())

    def holds_annotations_of(self, other: "Merging") -> bool:
        """Tell whether each annotation that another project's runs use is stored here, unchanged."""
        sql = """SELECT query, version, label, scores, spans, vector FROM annotations
            WHERE query IN (SELECT query FROM queries)"""
        lacking = set(other.db.execute(sql))
        lacking.difference_update(self.db.execute(sql))
        return not lacking

    def prompts_answered(self, runs: Sequence[Run]) -> list[Prompt]:
        """Return each prompt that one of these runs has answered, in the words in which it was really put."""
        sql = f"""{rows.ANSWERS} WHERE a.id IN (
            SELECT min(id) FROM answers WHERE run_id {IN} AND status != 'failed'
            GROUP BY prompt_id, adjusted)"""
        ids = json.dumps([run.id for run in runs])
        with explain_damaged_json(self.path, "an answer"):
            return [rows.answer(row).asked for row in self._query(sql, [ids])]

    def drop_answers_to(self, keys: Sequence[str]) -> None:
        """Delete every run's answers to these prompts, with all that was computed from the answers."""
        with self.transaction():
            sql = f"DELETE FROM answers WHERE prompt_id IN (SELECT id FROM prompts WHERE key {IN})"
            self._write(sql, [json.dumps(keys)])
            self._write("DELETE FROM estimates")
            self._write("DELETE FROM queries")

    def _largest_id(self, table: str) -> int:
        """Return the largest id in a table, above which the rows copied from another project are numbered."""
        return int(self.db.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0])

    def _insert_many(self, table: str, new_rows: Sequence[rows.Row], on_conflict: str) -> None:
        """Insert many rows with the same columns in one statement, which is far faster than one by one."""
        if new_rows:
            sql = insert_statement(table, tuple(new_rows[0]), on_conflict)
            self.db.conn.executemany(sql, (list(row.values()) for row in new_rows))
