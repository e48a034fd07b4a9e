import pytest
from django.contrib.auth.models import Group, User
from django.test import Client
from django.utils import timezone

from chatapp.accounts.models import Invitation
from tests.site import PASSWORD


@pytest.fixture
def invite(admin_client):
    def invite(**fields):
        expiry = {"expires_at": "2999-01-01T12:00"}
        page = admin_client.post("/admin/accounts/invitation/add/", {"uses": 1, **expiry, **fields})
        return page.context["link"] if "link" in page.context else page.context["errors"][0][0]

    return invite


def join(link, name="cy"):
    return Client().post(link, {"username": name, "password": PASSWORD})


def test_a_link_makes_as_many_accounts_as_it_is_for_with_its_groups(invite):
    link = invite(uses=2, groups=Group.objects.get(name="agent editor").pk)
    assert [join(link, name).status_code for name in ("cy", "CY", "di", "ed")] == [302, 200, 302, 404]
    cy = User.objects.get(username="cy")
    assert (cy.is_staff, cy.is_superuser, cy.has_perm("catalog.add_agent")) == (True, False, True)
    assert link.split("/")[-2] not in str(list(Invitation.objects.values()))


def test_a_link_that_has_expired_or_was_withdrawn_makes_none(invite):
    expired, withdrawn = invite(note="a"), invite(note="b")
    Invitation.objects.filter(note="a").update(expires_at=timezone.now())
    Invitation.objects.filter(note="b").delete()
    assert (join(expired).status_code, join(withdrawn).status_code, User.objects.count()) == (404, 404, 1)


def test_a_link_for_an_address_is_sent_there_and_the_account_gets_it(sent_mail, invite):
    invite(email="cy@example.com")
    ((address, path),) = sent_mail()
    assert (join(path).client.get("/").status_code, User.objects.get(username="cy").email) == (200, address)
    assert "already an account" in invite(email="CY@example.com")
    assert "one account" in invite(email="di@example.com", uses=2)


def test_an_address_signs_in_however_it_was_typed_and_belongs_to_one_account(invite, admin_client, bob):
    join(invite(email="Cy@Example.com"))
    assert Client().post("/accounts/login/", {"login": "CY@example.com", "password": PASSWORD}).status_code == 302
    page = admin_client.post(f"/admin/auth/user/{bob.pk}/change/", {"username": "bob", "email": "cy@EXAMPLE.com"})
    assert ("already an account" in page.text, "Nobody could use" in invite(uses=0)) == (True, True)


def test_nobody_can_take_anothers_address_as_a_name(invite, ann):
    assert "taken" in join(invite(), "Ann@example.com").text


def test_staff_status_comes_and_goes_with_a_group_that_has_permissions(ann, admin_user):
    editors, plain = Group.objects.get(name="agent editor"), Group.objects.create(name="plain")

    def staff():
        return set(User.objects.filter(is_staff=True))

    ann.groups.add(plain)
    assert staff() == {admin_user}
    editors.user_set.add(ann, admin_user)
    assert staff() == {ann, admin_user}
    editors.user_set.remove(ann, admin_user)
    assert staff() == {admin_user}
    plain.permissions.add(editors.permissions.first())
    assert staff() == {ann, admin_user}
