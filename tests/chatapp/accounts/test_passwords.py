from django.test import Client

NEW = dict.fromkeys(["new_password1", "new_password2"], "another long one")


def forget(address, **options):
    return Client().post("/accounts/password/forgotten/", {"email": address}, **options)


def use(link):
    form = (client := Client()).get(link, follow=True)
    return form.context["validlink"] and client.post(form.redirect_chain[-1][0], NEW)


def test_a_mailed_link_sets_a_new_password_once_and_signs_everyone_out(sent_mail, ann, client):
    client.force_login(ann)
    forget("ANN@example.com", HTTP_HOST="localhost")
    ((address, path),) = sent_mail()
    assert (address, use(path).client.get("/").status_code, use(path)) == (ann.email, 302, False)
    ann.refresh_from_db()
    assert (ann.check_password(NEW["new_password1"]), client.get("/").status_code) == (True, 302)


def test_the_page_does_not_tell_who_has_an_account_and_mails_only_those_with_a_password(
    sent_mail, ann, django_user_model
):
    django_user_model.objects.create_user("sso", "sso@example.com")
    assert len({forget(f"{name}@example.com").url for name in ("ann", "sso", "nobody")}) == 1
    assert [address for address, _path in sent_mail()] == [ann.email]
    assert [forget(ann.email).status_code for _ in range(3)] == [302, 302, 429]


def test_without_mail_an_admin_makes_the_link(admin_client, ann):
    assert "Ask an admin" in forget(ann.email).text
    page = admin_client.post("/admin/auth/user/", {"action": "make_reset_link", "_selected_action": ann.pk})
    assert use(page.context["link"]).status_code == 302
