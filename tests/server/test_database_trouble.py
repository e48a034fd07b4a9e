"""Other programs use the database too: a backup, an import, an admin's shell."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from tests.model_service import Gate
from tests.site import CATALOG, eventually

on_postgres = bool(os.environ.get("DATABASE_URL"))


@pytest.mark.skipif(on_postgres, reason="It is about SQLite's log, and runs with `make test`.")
def test_deleting_during_a_backup_holds_up_nobodys_reply(site, connect):
    (client := connect(person := site.person())).send()
    client.until_the_end()
    with closing(sqlite3.connect(site.data / "parley.sqlite3", isolation_level=None)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT count(*) FROM auth_user").fetchone()
        person.request("POST", f"/c/{client.conversation}/delete/")
        site.let_expire(client.conversation)
        eventually(
            lambda: site.shell(f"print(Conversation.stored.filter(pk='{client.conversation}').count())") == "0\n"
        )
        time.sleep(1.5)  # By now the log is being emptied. If that waited for the backup, it would for SQLite's 30 s.
        (other := connect(site.person())).send()
        assert "accepted" in other.socket.recv(timeout=20)
        assert other.until_the_end()["status"] == "complete"


@pytest.mark.skipif(on_postgres, reason="It hides a table as SQLite reports it, and runs with `make test`.")
def test_words_that_cannot_be_stored_are_not_shown_until_they_are(new_site, connect, model):
    new_site.apply(CATALOG.format(url=model.url))
    model.will("One", trouble := Gate(), " two", over := Gate())
    (client := connect(new_site.start().person())).send()
    client.until("grew")
    with closing(sqlite3.connect(new_site.data / "parley.sqlite3", isolation_level=None)) as other:
        other.execute("ALTER TABLE runs_entry RENAME TO hidden")
        trouble.set()
        eventually(lambda: "waiting for the database" in new_site.log)
        with pytest.raises(TimeoutError):
            client.socket.recv(timeout=0.5)
        other.execute("ALTER TABLE hidden RENAME TO runs_entry")
    assert " two" in str(client.until("grew"))
    over.set()
    assert client.until_the_end()["status"] == "complete"
