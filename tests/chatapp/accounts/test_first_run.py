import pytest
from django.contrib.auth.models import User

from chatapp.accounts.models import SetupLink
from chatapp.catalog.models import Agent
from tests.site import PASSWORD

pytestmark = pytest.mark.django_db
BUILT_IN = {"username": "ada", "password": PASSWORD, "source": "built-in", "use": "openai-chat"}


@pytest.fixture
def link():
    return f"/setup/{SetupLink.objects.issue()}/"


def test_the_link_creates_an_admin_and_an_agent_and_ends_in_the_chat(client, link):
    page = client.post(link, BUILT_IN, follow=True)
    assert page.redirect_chain == [("/", 302)]
    assert User.objects.get().is_superuser
    assert Agent.objects.get().backend.use == "local"
    assert "tiny built-in model" in page.text
    assert "For a real model" in page.text


def test_a_link_works_once_even_if_the_admin_is_later_deleted(client, link):
    earlier = f"/setup/{SetupLink.objects.issue()}/"
    client.post(link, BUILT_IN)
    User.objects.all().delete()
    assert [client.post(url, BUILT_IN).status_code for url in (link, earlier, f"{link}test/")] == [404] * 3
    assert not User.objects.exists()


def test_nobody_claims_the_site_without_the_link(client, link):
    assert client.post("/setup/guess/", BUILT_IN).status_code == 404
    assert client.post("/setup/guess/test/", BUILT_IN).status_code == 404
    assert "Sign-up is closed" in client.post("/accounts/signup/", {"username": "eve", "password1": PASSWORD}).text
    assert not User.objects.exists()


def test_a_site_that_got_its_admin_another_way_has_no_link(client, link, admin_user):
    assert client.get(link).status_code == 404
    assert SetupLink.objects.issue() is None


def test_a_mistake_creates_nothing_and_keeps_the_link_and_the_key(client, link, model):
    own = {"source": "own", "base_url": model.url, "api_key": "sk-typed"}
    page = client.post(link, {**BUILT_IN, **own, "password": "password"}).text
    assert "too common" in page
    assert "pick one" in page
    assert 'value="sk-typed"' in page
    assert client.post(link, {**BUILT_IN, **own, "model": "large"}).status_code == 302
    assert Agent.objects.get().built.connector.api_key == "sk-typed"


def test_a_site_that_has_agents_asks_only_for_the_account(client, link, catalog):
    assert "Who answers" not in client.get(link).text
    assert client.post(link, {"username": "ada", "password": PASSWORD}).status_code == 302
    assert Agent.objects.count() == 3
