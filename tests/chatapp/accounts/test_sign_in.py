import pytest

from tests.site import PASSWORD


def sign_in(client, login, password=PASSWORD):
    return client.post("/accounts/login/", {"login": login, "password": password})


@pytest.mark.parametrize("login", ["ann", "Ann", "ann@example.com"])
def test_people_sign_in_by_username_or_e_mail_address(client, ann, login):
    assert sign_in(client, login).url == "/"
    assert client.get("/").status_code == 200


def test_guessing_locks_the_account_for_a_while(client, ann):
    for _ in range(5):
        assert "not correct" in sign_in(client, "ann", "guess").text
    assert "Too many failed" in sign_in(client, "ann").text


def test_admins_own_form_is_no_way_round_the_limit(client, admin_user):
    answer = client.post("/admin/login/", {"username": "admin", "password": "password"})
    assert answer.url.startswith("/accounts/login/")
    assert client.get("/admin/").status_code == 302


def test_a_disabled_account_is_told_so(client, ann):
    ann.is_active = False
    ann.save()
    assert "disabled" in client.get(sign_in(client, "ann").url).text


def test_people_change_their_own_password(client, ann):
    client.force_login(ann)
    assert "Current Password" in client.get("/accounts/password/change/").text
    change = {"oldpassword": PASSWORD, "password1": "a new long phrase", "password2": "a new long phrase"}
    assert client.post("/accounts/password/change/", change).url == "/"
    ann.refresh_from_db()
    assert ann.check_password("a new long phrase")


@pytest.mark.django_db
@pytest.mark.parametrize("path", ["/", "/commands/", "/attachments/", "/lists/", "/settings/", "/export/"])
def test_a_stranger_is_sent_to_sign_in(client, path):
    assert client.post(path).url.startswith("/accounts/login/")


@pytest.mark.django_db
def test_every_page_has_a_strict_content_security_policy(client):
    policy = client.get("/accounts/login/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert "http" not in policy
