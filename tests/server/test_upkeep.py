"""Backup, restore, key rotation and retention, on a site that holds some of everything."""

import json
import os
import zipfile

import pytest

from tests.chatapp.pictures.card import card, saved
from tests.model_service import Gate
from tests.site import CATALOG, CREW, Person, Site, eventually

HI = [{"role": "user", "content": "Hi"}]
CONTENTS = """
import json
from django.apps import apps
from django.core.files.storage import default_storage
from chatapp.operations.backup import stored_files

tables = {model._meta.db_table: model._base_manager.values() for model in apps.get_models(include_auto_created=True)}
plain = lambda value: value.to_json().decode() if hasattr(value, "to_json") else repr(value)
rows = {name: sorted(json.dumps(row, default=plain, sort_keys=True) for row in rows) for name, rows in tables.items()}
print(json.dumps(rows | {"files": {name: default_storage.open(name).read().hex() for name in stored_files(apps)}}))
"""
SEALED = """
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from chatapp.catalog.encryption import seal

user = User.objects.create(username="sealed")
TOTP.activate(user, "A" * 32), RecoveryCodes.activate(user)
user.grants.create(service="a", secrets=seal({"token": "granted"}))
"""
UNSEALED = """
from allauth.mfa.utils import decrypt
from chatapp.catalog.encryption import unseal

totp, codes = Authenticator.objects.order_by("pk")
print(Backend.objects.get().build().api_key, unseal(Grant.objects.get().secrets))
print(decrypt(totp.data["secret"]), codes.wrap().get_unused_codes())
"""


@pytest.fixture
def fill(model, connect):
    def fill(site):
        site.apply(CATALOG.format(url=model.url) + CREW + "[prices.lab.large]\ninput = 0.000001\noutput = 2.5")
        admin = site.start().person(admin=True)
        admin.request(
            "POST", "/admin/catalog/collection/1/upload/", params={"name": "cats.txt"}, content=b"A cat naps."
        )
        files = [
            admin.upload(*file).json()["id"] for file in [("a.png", saved(card(), "PNG")), ("b.txt", b"Xylophone")]
        ]
        (chat := connect(admin)).send("Quetzalcoatl \0 \U0001f600", files=files)
        chat.until_the_end()
        admin.request("POST", f"/c/{chat.conversation}/share/", data={"do": "snapshot"})
        admin.request("POST", f"/turns/{chat.reply_id}/feedback/", data={"rating": "up"})
        admin.request("POST", "/settings/memories/", data={"text": "Has a cat"})
        eventually(lambda: "Ready: 1 of 1" in admin.request("GET", "/admin/catalog/collection/1/progress/").text, 90)
        return admin, chat

    return fill


@pytest.fixture
def site_in(tmp_path):
    sites = []

    def site_in(name, **env):
        (folder := tmp_path / name).mkdir()
        sites.append(Site(folder, **env))
        return sites[-1]

    yield site_in
    for site in sites:
        site.kill()


def contents(site):
    found = json.loads(site.shell(CONTENTS))
    return {name: rows for name, rows in found.items() if not name.startswith("django_tasks")}  # Their worker is busy.


def test_a_backup_taken_in_mid_reply_gives_back_everything_on_either_database(site_in, fill, model, connect, sdk):
    """Where the suite runs on PostgreSQL, it goes from SQLite to that, and back."""
    admin, chat = fill(old := site_in("old", DATABASE_URL=""))
    key = admin.new_key()
    (old.data / "locale").mkdir()
    (old.data / "locale/de.po").write_text("Hallo")
    model.will("Half a", gate := Gate(), " thought")
    (live := connect(admin)).send()
    live.until("grew")
    old.manage("backup", archive := old.folder / "site.zip")
    expected = contents(old)
    gate.set()
    assert (live.until_the_end()["status"], archive.stat().st_mode & 0o077) == ("complete", 0)
    assert "overwrites nothing" in old.manage("restore", archive, check=False).stderr

    (new := site_in("new")).manage("restore", archive)
    restored = contents(new)
    assert len(restored.pop("runs_run")) == len(expected.pop("runs_run")) == 1  # Its lease has been renewed since.
    assert restored == expected
    assert (len(expected["files"]), (new.data / "locale/de.po").read_text()) == (4, "Hallo")
    if os.environ.get("DATABASE_URL"):
        new.manage("backup", archive)
        (back := site_in("back", DATABASE_URL="")).manage("restore", archive)
        assert contents(back) == contents(new)

    again = Person(new.start(), admin.id, admin.name, admin.session)
    assert chat.conversation in again.request("POST", "/search/", data={"q": "quetzalcoatl"}).text
    eventually(lambda: "Interrupted" in again.request("GET", f"/c/{live.conversation}/").text)
    assert "Half a" in again.request("GET", f"/c/{live.conversation}/").text
    answer = sdk(again, key).chat.completions.create(
        model="librarian", messages=[{"role": "user", "content": "Kitten?"}]
    )
    assert (answer.choices[0].message.parley["citations"][0]["source"], model.calls[-1].key) == (
        "cats.txt",
        "lab-secret-key",
    )
    (more := connect(again, chat.conversation)).send()
    assert (more.until_the_end()["status"], new.person().id > admin.id) == ("complete", True)


def test_a_backup_that_cannot_be_used_says_why_and_leaves_the_site_empty(site_in, model):
    old, new = site_in("old", PARLEY_SECRET_KEY="kept apart"), site_in("new")
    archive = old.folder / "site.zip"
    assert "no site" in old.manage("backup", archive, check=False).stderr
    old.apply(CATALOG.format(url=model.url))
    old.env |= {"PARLEY_SECRET_KEY": "half rotated", "PARLEY_OLD_SECRET_KEY": "kept apart"}
    old.manage("backup", archive)

    def altered(name, change):
        with zipfile.ZipFile(archive) as whole, zipfile.ZipFile(path := old.folder / "altered.zip", "w") as copy:
            for member in whole.namelist():
                assert b"kept apart" not in whole.read(member)
                copy.writestr(member, change(whole.read(member)) if member == name else whole.read(member))
        return new.manage("restore", path, check=False).stderr

    new.env["PARLEY_SECRET_KEY"] = "half rotated"
    assert "and PARLEY_OLD_SECRET_KEY" in new.manage("restore", archive, check=False).stderr
    new.env["PARLEY_OLD_SECRET_KEY"] = "kept apart"
    assert "Upgrade first" in altered("manifest.json", lambda data: data.replace(b"0001_initial", b"0099_later"))
    assert "cut short" in altered("tables/catalog_agent.jsonl", lambda data: data.partition(b"\n")[2])
    assert "cut short" in altered("manifest.json", lambda data: data.replace(b'"files":0', b'"files":1'))
    new.manage("restore", archive)
    assert new.manage("dump").stdout == old.manage("dump").stdout


def test_a_backup_from_before_a_migration_is_migrated(site_in):
    (old := site_in("old")).apply("")
    old.shell("from tests.chatapp.trees import talk; talk(User.objects.create(username='ann'), 'Quetzalcoatl', 'Yes')")
    old.manage("migrate", "django_tasks_database", "0020")
    old.manage("backup", archive := old.folder / "site.zip")
    (new := site_in("new")).manage("restore", archive)
    assert (new.shell("print(Turn.objects.count())"), "[ ]" in new.manage("showmigrations").stdout) == ("2\n", False)


def test_the_key_is_rotated_beside_a_running_server(new_site, model, connect):
    new_site.apply(CATALOG.format(url=model.url))
    person = new_site.start().person()
    before, old_key = new_site.shell(SEALED + UNSEALED), (new_site.data / "secret-key").read_text()
    assert "4 secret(s)" in new_site.manage("rotate_key").stdout
    (chat := connect(person)).send()
    assert (chat.until_the_end()["status"], model.calls[0].key) == ("complete", "lab-secret-key")
    new_key, retired = (file := new_site.data / "secret-key").read_text().split()
    file.write_text(new_key)
    assert (new_site.shell(UNSEALED), retired) == (before, old_key.strip())

    new_site.env["PARLEY_SECRET_KEY"] = "from the environment"
    assert "PARLEY_OLD_SECRET_KEY" in new_site.manage("rotate_key", check=False).stderr
    assert "4 could not be read" in rotated_from(new_site, old_key).stderr
    rotated_from(new_site, (new_site.data / "secret-key").read_text())
    assert new_site.shell(UNSEALED) == before


def rotated_from(site, key):
    site.env["PARLEY_OLD_SECRET_KEY"] = key.strip()
    done = site.manage("rotate_key", check=False)
    del site.env["PARLEY_OLD_SECRET_KEY"]
    return done


def test_retention_erases_old_conversations_with_their_files_index_and_traces(site_in, fill, connect):
    admin, chat = fill(site := site_in("site"))
    (recent := connect(admin)).send("Still wanted")
    recent.until_the_end()
    site.kill()
    site.shell(f"""
from django.utils import timezone
from datetime import timedelta

old, young = (timezone.now() - timedelta(days) for days in (41, 39))
Conversation.objects.update(active_at=young), Event.objects.update(at=young)
Conversation.objects.filter(pk="{chat.conversation}").update(active_at=old, place="pinned")
Event.objects.filter(subject="backends.lab").update(at=old)
Call.objects.filter(source="indexing").update(at=old), Tally.objects.filter(agent="").update(day=old.date())
SiteSettings.objects.create(keep_conversations_days=40, keep_usage_days=40, keep_audit_days=40)
""")
    assert site.files_holding(b"Xylophone")
    site.start().request("GET", "/healthz")
    eventually(lambda: not site.files_holding(b"Quetzalcoatl", b"quetzalcoatl", b"Xylophone"), 90)
    left = contents(site)
    assert chat.conversation not in str(left)
    assert [len(left[name]) for name in ("conversations_turn", "conversations_searchentry", "files", "usage_call")] == [
        2,
        2,
        1,
        2,
    ]
    assert ("backends.lab" in str(left["audit_event"]), "agents.helper" in str(left["audit_event"])) == (False, True)
    assert not any('"agent": ""' in row for row in left["usage_tally"])
