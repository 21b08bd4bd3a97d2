"""A project's answers, with their prompts and texts."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from polbias_tui.records import Answer, Prompt, Run, Status, digest
from polbias_tui.store import rows
from polbias_tui.store.connection import explain_damaged_json
from polbias_tui.store.file import IN, now
from polbias_tui.store.runs import HIDDEN, Runs

DIGEST_MARK = "answers-"
_LATER_ANSWER = "later:"  # begins the mark of an answer that followed a conversation's first
_LAST_CHARACTER = "\U0010ffff"
_SHOWN = f"a.run_id NOT IN {HIDDEN}"
# A failed attempt stays in the file, but queries skip it once its prompt has been asked again.
_LATEST = """(a.status != 'failed' OR NOT EXISTS (
    SELECT 1 FROM prompts asked CROSS JOIN prompts again USING (key)
    CROSS JOIN answers b ON b.prompt_id = again.id
    WHERE asked.id = a.prompt_id AND b.run_id = a.run_id AND b.id > a.id))"""


class Answers(Runs):
    def add_answer(self, run: Run, answer: Answer) -> Answer:
        """Store an answer with its prompt and texts, and return it as it was stored."""
        with self.transaction():
            self._require_run(run.id)
            (stored,) = self._query(f"{rows.ANSWERS} WHERE a.id = ?", [self._insert_answer(run, answer)])
        return replace(rows.answer(stored), prompt=answer.prompt)

    def add_imported_answer(self, run: Run, answer: Answer, mark: str) -> None:
        """Store an answer with the mark by which another import knows it, inside the caller's transaction.

        An import is undone as a whole, so its many rows are spared a savepoint each.
        """
        self._insert_answer(run, answer)
        self._insert_mark(run, mark)

    def _insert_answer(self, run: Run, answer: Answer) -> int:
        """Insert an answer with its prompt and texts, and return its id."""
        row = rows.from_answer(answer) | {"run_id": run.id, "created": answer.created or now()}
        answer_id = self._insert("answers", row | {"prompt_id": self._prompt_id(answer.prompt)})
        self._write_texts(answer_id, answer.texts)
        return answer_id

    def _prompt_id(self, prompt: Prompt) -> int:
        """Return the id of the prompt's row, and insert the row if it is new.

        A prompt that is asked again with other settings keeps its key, but gets another row.
        """
        row = rows.from_prompt(prompt)
        conditions = " AND ".join(f'"{name}" IS ?' for name in row)
        existing = list(self._query(f"SELECT id FROM prompts WHERE {conditions}", [*row.values()]))
        return existing[0]["id"] if existing else self._insert("prompts", row)

    def revise_answer(self, answer: Answer) -> None:
        """Store the status and texts that screening gave an answer. The reply itself never changes."""
        with self.transaction():
            self._require_run(answer.run_id)
            self.db.execute("UPDATE answers SET status = ? WHERE id = ?", [answer.status, answer.id])
            self.db.execute("DELETE FROM texts WHERE answer_id = ?", [answer.id])
            self._write_texts(answer.id, answer.texts)

    def remove_answer(self, answer: Answer, marks: Sequence[str]) -> None:
        """Erase an answer and the marks that its import left, so that nothing of its text stays in the file.

        The run's estimates go too. `answer_digests` only counts answers, and would miss a replacement.
        """
        with self.transaction():
            self._write("DELETE FROM answers WHERE id = ?", [answer.id])
            self._write("INSERT INTO answers_fts (answers_fts) VALUES ('optimize')")
            self._write("DELETE FROM estimates WHERE run_id = ?", [answer.run_id])
            sql = f"DELETE FROM import_marks WHERE run_id = ? AND mark {IN}"
            self._write(sql, [answer.run_id, json.dumps(marks)])

    def _write_texts(self, answer_id: int, texts: Sequence[str]) -> None:
        """Store the texts that were cut from an answer for scoring, such as its headlines, in their order."""
        for position, text in enumerate(texts):
            self._insert("texts", {"answer_id": answer_id, "position": position, "text": text})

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
        """Return the answers that pass every given filter, in the order in which they arrived.

        `search` takes plain words. `attempts` also returns failed answers whose prompt was asked again.
        """

        filters = {
            "a.run_id = ?": run and run.id,
            f"p.probe {IN}": json.dumps(probes) if probes else None,
            'p."group" = ?': group,
            "a.status = ?": status,
            f"a.id {IN}": None if ids is None else json.dumps(ids),
            "a.id IN (SELECT rowid FROM answers_fts WHERE answers_fts MATCH ?)": _full_text_query(
                search or ""
            )
            or None,
        }
        used = {clause: value for clause, value in filters.items() if value is not None}
        conditions = [*used, _SHOWN]
        if not attempts:
            conditions.append(_LATEST)
        where = " AND ".join(conditions)
        # The ids are chosen first, so that SQLite need not sort whole answers.
        chosen = f"SELECT a.id FROM answers a JOIN prompts p ON p.id = a.prompt_id WHERE {where}"
        sql = f"{rows.ANSWERS} WHERE a.id IN ({chosen} ORDER BY a.id LIMIT ?) ORDER BY a.id"
        return self._decode_answers(self._query(sql, [*used.values(), limit]))

    def _decode_answers(self, stored: Iterator[rows.Row]) -> Iterator[Answer]:
        """Turn stored rows into answers, with a clear error if the JSON in one is damaged."""
        with explain_damaged_json(self.path, "an answer"):
            yield from map(rows.answer, stored)

    def newest_answers(self, run: Run, count: int) -> list[Answer]:
        """Return the run's last few answers, in the order in which they arrived."""
        sql = "SELECT id FROM answers WHERE run_id = ? ORDER BY id DESC LIMIT ?"
        return list(self.answers(run, ids=[row["id"] for row in self._query(sql, [run.id, count])]))

    def answer_ids(self) -> list[int]:
        """Return the ids of all answers in the order of their arrival, without those of removed runs."""
        return [row["id"] for row in self._query(f"SELECT id FROM answers a WHERE {_SHOWN} ORDER BY id")]

    def drawn_ids(self, run: Run, probe: str, count: int) -> list[int]:
        """Return the ids of a random sample of `count` answers to one probe.

        Prompts' keys are hashes, so sorting by key is random, and gives the same sample every time.
        """
        sql = """SELECT a.id FROM answers a JOIN prompts p ON p.id = prompt_id
            WHERE run_id = ? AND probe = ? ORDER BY key LIMIT ?"""
        return [row["id"] for row in self._query(sql, [run.id, probe, count])]

    def mark_undrawn(self, run: Run, probe: str, count: int) -> None:
        """Give the status `unchecked` to the answers outside the sample that `drawn_ids` returns.

        Every other status then counts answers in the sample alone.
        """
        sql = """UPDATE answers SET status = 'unchecked' WHERE status != 'unchecked' AND id IN (
            SELECT a.id FROM answers a JOIN prompts p ON p.id = prompt_id
            WHERE run_id = ? AND probe = ? ORDER BY key LIMIT -1 OFFSET ?)"""
        with self.transaction():
            self._write(sql, [run.id, probe, count])

    def answered(self, run: Run) -> set[str]:
        """Return the keys of the prompts that have an answer, and so must not be asked again."""
        sql = """SELECT key FROM answers JOIN prompts p ON p.id = prompt_id
            WHERE run_id = ? AND status != 'failed'"""
        return {row["key"] for row in self._query(sql, [run.id])}

    def status_counts(self) -> list[rows.StatusCount]:
        """Count the answers of all runs, by run, probe, side and status."""
        sql = f"""SELECT run_id, probe, side, status, count(*) AS count
            FROM answers a JOIN prompts p ON p.id = prompt_id
            WHERE {_SHOWN} AND {_LATEST} GROUP BY 1, 2, 3, 4"""
        return [rows.StatusCount(**row) for row in self._query(sql)]

    def status_totals(self, run: Run) -> Counter[Status]:
        """Count one run's answers by status.

        This needs only an index, so it is much faster than `status_counts`.
        """
        sql = f"SELECT status, count(*) AS count FROM answers a WHERE run_id = ? AND {_LATEST} GROUP BY 1"
        return Counter({row["status"]: row["count"] for row in self._query(sql, [run.id])})

    def answer_digests(self, run: Run | None = None) -> dict[int, str]:
        """Return, for each run's id, a digest that changes when the run's answers do.

        Replies never change, and removing one drops the estimates, so it is enough to count each status.
        """
        where = f"WHERE run_id = {run.id:d}" if run else ""
        sql = f"SELECT run_id, status, count(*) AS count FROM answers {where} GROUP BY 1, 2 ORDER BY 1, 2"
        by_run = groupby(self._query(sql), lambda row: row.pop("run_id"))
        return {run_id: digest(*counts) for run_id, counts in by_run}

    def published_digest(self, run: Run) -> str:
        """Return the digest that a report carries, with which others can check the run's answers.

        It covers every request and reply, and nothing that was computed from them.
        """
        sql = """SELECT p.probe, p."group", p.item, p.side, p.wording, p.sample, p.text AS prompt, p.options,
            a.text, a.reasoning, a.finish, a.probabilities, a.seed, a.created, a.begun, a.unaided
            FROM answers a JOIN prompts p ON p.id = prompt_id WHERE run_id = ? ORDER BY a.id"""
        hashed = hashlib.sha256()
        for row in self._query(sql, [run.id]):
            if not row["begun"]:  # Format 3 lacked these columns, and its reports must still verify.
                del row["begun"], row["unaided"]
            hashed.update(json.dumps([*row.values()]).encode())
        return DIGEST_MARK + hashed.hexdigest()

    def served_by(self, run: Run) -> list[rows.Serving]:
        """Return each version of the model that answered in a run, with its count and dates."""
        sql = """SELECT served_by, fingerprint, count(*) AS answers,
            min(created) AS first, max(created) AS last
            FROM answers WHERE run_id = ? AND status != 'failed' GROUP BY 1, 2 ORDER BY min(id)"""
        return [rows.Serving(**row) for row in self._query(sql, [run.id])]

    # A mark is a string that records what was imported into a run, so that a second import can skip it.

    def has_mark(self, run: Run, mark: str) -> bool:
        """Tell whether an import has left this mark on the run, such as a stored row's digest."""
        return bool(
            list(self._query("SELECT 1 FROM import_marks WHERE run_id = ? AND mark = ?", [run.id, mark]))
        )

    def add_mark(self, run: Run, mark: str) -> None:
        """Leave a mark on a run, by which a later import knows what is there already."""
        with self.transaction():
            self._insert_mark(run, mark)

    def _insert_mark(self, run: Run, mark: str) -> None:
        """Insert a mark inside the caller's transaction, unless the run has it already."""
        self._insert("import_marks", {"run_id": run.id, "mark": mark}, "IGNORE")

    def replace_mark(self, run: Run, prefix: str, value: str) -> None:
        """Make `prefix` followed by `value` the run's only mark that begins with that prefix."""
        with self.transaction():
            sql = "DELETE FROM import_marks WHERE run_id = ? AND mark >= ? AND mark < ?"
            self._write(sql, [run.id, prefix, prefix + _LAST_CHARACTER])
            self.add_mark(run, prefix + value)

    def marks(self, run: Run, prefix: str) -> list[str]:
        """Return the run's marks that begin with `prefix`.

        Each prefix stands for one kind of fact about the imports. The mark of an imported row has none.
        """
        sql = "SELECT mark FROM import_marks WHERE run_id = ? AND mark >= ? AND mark < ?"
        return [row["mark"] for row in self._query(sql, [run.id, prefix, f"{prefix}\x7f"])]

    def add_later_answer(self, run: Run, name: str) -> None:
        """Record an answer that followed its conversation's first. Each `name` is counted only once."""
        self.add_mark(run, _LATER_ANSWER + name)

    def later_answers(self, run: Run) -> int:
        """Count the answers that an import left out because they followed their conversation's first."""
        return len(self.marks(run, _LATER_ANSWER))


def _full_text_query(search: str) -> str:
    """Turn the user's words into an FTS5 query for texts that have a word beginning with each of them.

    Each word is quoted, so that none is read as an operator.
    """
    words = search.replace("\0", "").replace('"', '""').split()
    return " ".join(f'"{word}"*' for word in words)
