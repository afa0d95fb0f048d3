"""Keeps fold results in SQLite, so that a study can resume and grow. See docs/studies.md."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock

from pyweka_meta.experiment.outer_folds import FoldId
from pyweka_meta.experiment.store_keys import is_reordered_key
from pyweka_meta.experiment.weka.columns import FoldResult
from pyweka_meta.io.input_file import PathLike
from pyweka_meta.runtime.errors import InputError

APPLICATION_ID = 0x50574D52
#: Entry n holds the statements that turn format n into format n + 1. An empty file has format 0.
MIGRATIONS = [
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        """CREATE TABLE results (
            data TEXT NOT NULL, scheme TEXT NOT NULL, folds INTEGER NOT NULL,
            run INTEGER NOT NULL, fold INTEGER NOT NULL, result TEXT NOT NULL,
            PRIMARY KEY (data, scheme, folds, run, fold)
        )""",
    ),
]
_LOCK_TIMEOUT_SECONDS = 60


class ResultStore:
    """An SQLite file of fold results, which several threads and processes may share."""

    def __init__(self, path: PathLike) -> None:
        self.path = os.fspath(path)
        self._lock = Lock()
        with self._lock_database():
            self._database = sqlite3.connect(
                self.path, timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False
            )
            try:
                if self._read_format() < len(MIGRATIONS):
                    self._migrate_format()
                rows = self._database.execute("SELECT DISTINCT scheme FROM results")
                self._stored_scheme_keys = [key for (key,) in rows]
            except BaseException:
                self._database.close()
                raise

    @contextmanager
    def _lock_database(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, json.JSONDecodeError) as error:
            raise InputError(f"{self.path}: cannot be used as a result store: {error}") from None

    def _read_format(self) -> int:
        # One statement reads one snapshot, even while another process creates the store.
        application_id, version, table_count = self._database.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not application_id and not table_count:
            return 0
        if application_id != APPLICATION_ID or version < 1:
            raise InputError(f"{self.path}: is a database, but not a pyweka_meta result store")
        if version > len(MIGRATIONS):
            raise InputError(
                f"{self.path}: has store format {version}, from a newer pyweka_meta; please upgrade"
            )
        return int(version)

    def _migrate_format(self) -> None:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            # Another process may have migrated the file while this one waited for the lock.
            for statements in MIGRATIONS[self._read_format() :]:
                for statement in statements:
                    self._database.execute(statement)
            self._database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def read_results(
        self, data_key: str, scheme_key: str, fold_count: int
    ) -> dict[FoldId, FoldResult]:
        """Return the stored results of one scheme on one data set."""
        query = "SELECT run, fold, result FROM results WHERE data = ? AND scheme = ? AND folds = ?"
        old_keys = [
            key
            for key in self._stored_scheme_keys
            if key != scheme_key and is_reordered_key(key, scheme_key)
        ]
        with self._lock_database():
            return {
                FoldId(run, fold): json.loads(result)
                for key in (*old_keys, scheme_key)
                for run, fold, result in self._database.execute(query, (data_key, key, fold_count))
            }

    def write_results(
        self, data_key: str, fold_count: int, fold_id: FoldId, results: Mapping[str, FoldResult]
    ) -> None:
        """Write the results of one fold, given by scheme key, in one transaction."""
        rows = [
            (data_key, scheme_key, fold_count, *fold_id, json.dumps(result))
            for scheme_key, result in results.items()
        ]
        with self._lock_database(), self._database:
            self._database.executemany(
                "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?)", rows
            )

    def close(self) -> None:
        with self._lock:
            self._database.close()
