import re

import pytest
from aiosmtpd.controller import Controller

from tests.site import CATALOG, eventually, free_port


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(envelope)
        return "250 OK"


@pytest.fixture
def mailbox():
    server = Controller(box := Mailbox(), "127.0.0.1", free_port())
    server.start()
    box.url = f"smtp://127.0.0.1:{server.port}"
    yield box
    server.stop()


def test_a_sound_site_passes_and_its_mail_arrives(new_site, model, mailbox):
    new_site.port = free_port()
    new_site.env |= {"PARLEY_URL": new_site.url, "EMAIL_URL": mailbox.url}
    new_site.apply(CATALOG.format(url=model.url) + '[quotas.q]\nperiod = "day"\ncost = 1')
    admin = new_site.start().person(admin=True)
    said = new_site.manage("doctor").stdout
    assert all(text in said for text in ("lab answers", "mail server answers", "Websockets get", "large has no price"))
    expiry = {"expires_at": "2999-01-01T12:00"}
    admin.request("POST", "/admin/accounts/invitation/add/", data={"email": "cy@example.com", "uses": 1, **expiry})
    (letter,) = eventually(lambda: mailbox)
    assert (letter.rcpt_tos, f"{new_site.url}/accounts/invitation/" in letter.content.decode()) == (
        ["cy@example.com"],
        True,
    )


def test_each_fault_is_named_with_its_fix(new_site, model):
    new_site.apply(CATALOG.format(url=(nowhere := f"http://127.0.0.1:{free_port()}")))
    new_site.shell("Attachment.objects.create(owner=User.objects.create(), file='attachments/lost')")
    new_site.shell("Agent.objects.get(slug='helper').middleware.update(use='uninstalled')")
    new_site.env |= {"PARLEY_URL": nowhere, "PARLEY_DEBUG": "1"}
    new_site.env |= {"REDIS_URL": nowhere.replace("http", "redis"), "EMAIL_URL": nowhere.replace("http", "smtp")}
    done = new_site.manage("doctor", check=False)
    failed = re.findall(r"FAIL +(\w+).*\n {16}\S", done.stdout)
    assert (done.returncode, failed) == (1, ["Redis", "Storage", "Backends", "Agents", "Mail", "Proxy", "Proxy"])
    assert ("Traceback" in done.stderr, "lab-secret-key" in done.stdout) == (False, False)

    new_site.env["DATABASE_URL"] = nowhere.replace("http://", "postgres://ann:hunter2@") + "/parley"
    said = new_site.manage("doctor", check=False).stdout
    assert ("Check DATABASE_URL" in said, "hunter2" in said) == (True, False)


def test_a_bucket_that_does_not_answer_is_named_and_the_other_checks_go_on(new_site):
    new_site.env["PARLEY_SECRET_KEY"] = "k" * 50
    new_site.apply("")
    new_site.shell("Attachment.objects.create(owner=User.objects.create(), file='attachments/kept')")
    new_site.env["STORAGE_URL"] = f"http://id:hunter2@127.0.0.1:{free_port()}/files"
    done = new_site.manage("doctor", check=False)
    assert re.findall(r"FAIL +(\w+)", done.stdout) == ["Storage", "Storage"]
    assert ("Proxy" in done.stdout, "Traceback" in done.stderr, "hunter2" in done.stdout) == (True, False, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "postgres://ann:hunter#2/@host/parley"),
        ("DATABASE_URL", "postgre://ann:hunter2@host/parley"),
        ("EMAIL_URL", "smtp://ann:hunter/2@host"),
        ("PARLEY_URL", "http://127.0.0.1:80a"),
        ("STORAGE_URL", "https://s3.example.com/hunter"),
        ("STORAGE_URL", "https://id:hunter/2@s3.example.com/files"),
        ("REDIS_URL", "hunter:6379"),
        ("PARLEY_PROXIES", "yes"),
        ("PARLEY_TIME_ZONE", "Berlin"),
    ],
)
def test_a_mistyped_variable_is_named_without_its_value(new_site, name, value):
    new_site.env[name] = value
    said = new_site.manage("doctor", check=False).stderr
    assert (said.startswith(f"{name} must look like"), "hunter" in said) == (True, False)
