"""Every route, and what it gives a stranger, another user, an agent editor, a superuser, and its owner.

An outcome is a status, or one of the names below. A row is a method, its five outcomes, and perhaps a form to send.
"""

LOGIN, ONWARD = "to the sign-in page", "to another page"


def anyone(outcome, method="GET"):
    return method, (outcome,) * 5


def signed_in(outcome=200, method="GET", **form):
    return method, (LOGIN, *(outcome,) * 4), form


def owners(outcome=200, method="GET", **form):
    return method, (LOGIN, 404, 404, 404, outcome), form


def admins(superuser=200, editor=403, method="GET"):
    """The owner is on the staff, with no permissions."""
    return method, (LOGIN, 403, editor, superuser, 403)


def staff(outcome=200, method="GET"):
    return method, (LOGIN, 403, outcome, outcome, outcome)


PAGES = {
    "healthz": anyone(200),
    "readyz": anyone(200),
    "healthz/probe/<str:token>/": anyone(404),
    "manifest.json": anyone(200),
    "setup/<str:token>/": anyone(404),
    "setup/<str:token>/test/": anyone(404, "POST"),
    "accounts/login/": ("GET", (200, ONWARD, ONWARD, ONWARD, ONWARD)),
    "accounts/login/code/": signed_in(ONWARD),
    "accounts/logout/": signed_in(),
    "accounts/inactive/": anyone(200),
    "accounts/signup/": ("GET", (200, ONWARD, ONWARD, ONWARD, ONWARD)),
    "accounts/invitation/<str:token>/": anyone(404),
    "accounts/sso/<slug:slug>/": anyone(404),
    "accounts/sso/<slug:slug>/callback/": anyone(404),
    "accounts/sso/<slug:slug>/connect/": signed_in(ONWARD),
    "accounts/identities/<int:identity_id>/disconnect/": owners(ONWARD, "POST"),
    "accounts/password/change/": signed_in(),
    "accounts/password/forgotten/": anyone(200),
    "accounts/password/reset/<uidb64>/<token>/": anyone(200),
    "accounts/confirm/": signed_in(),
    "accounts/confirm/code/": signed_in(ONWARD),
    "accounts/two-step/": signed_in(ONWARD),
    "accounts/two-step/on/": signed_in(ONWARD),
    "accounts/two-step/off/": signed_in(404),
    "accounts/two-step/codes/": signed_in(404),
    "accounts/two-step/codes/new/": signed_in(ONWARD),
    "": signed_in(),
    "commands/": signed_in(200, "POST"),
    "lists/": signed_in(),
    "^lists/(?P<name>recent|archived|[0-9]{1,18})/$": signed_in(),
    "search/": signed_in(200, "POST", q="secret"),
    "prompts/": signed_in(),
    "export/": signed_in(),
    "agents/<slug:slug>/picture/": ("GET", (LOGIN, 404, 404, 200, 200)),
    "documents/<uuid:document_id>/": ("GET", (LOGIN, 404, 404, 200, 200)),
    "c/<uuid:conversation_id>/": owners(),
    "c/<uuid:conversation_id>/markdown/": owners(),
    "c/<uuid:conversation_id>/share/": owners(),
    "c/<uuid:conversation_id>/change/": owners(200, "POST", place="pinned"),
    "turns/<uuid:turn_id>/earlier/": owners(),
    "turns/<uuid:turn_id>/later/": owners(),
    "turns/<uuid:turn_id>/text/": owners(),
    "turns/<uuid:turn_id>/feedback/": owners(204, "POST", rating="down"),
    "details/<uuid:turn_id>/": owners(),
    "details/<uuid:turn_id>/sent/<slug:digest>/": owners(),
    "attachments/": signed_in(400, "POST"),
    "attachments/<uuid:attachment_id>/": owners(),
    "s/<slug:token>/": signed_in(),
    "s/<slug:token>/from/<int:depth>/": signed_in(),
    "s/<slug:token>/files/<str:signed>/": signed_in(),
    "folders/": signed_in(204, "POST", name="New"),
    "folders/<int:folder_id>/rename/": owners(204, "POST", name="Renamed"),
    "folders/<int:folder_id>/delete/": owners(204, "POST"),
    "settings/": signed_in(),
    "settings/account/": signed_in(),
    "settings/usage/": signed_in(),
    "settings/keys/": signed_in(),
    "settings/keys/<int:key_id>/revoke/": owners(ONWARD, "POST"),
    "settings/prompts/": signed_in(),
    "settings/prompts/<int:prompt_id>/": owners(),
    "settings/prompts/<int:prompt_id>/delete/": signed_in(ONWARD, "POST"),
    "settings/memories/": signed_in(),
    "settings/memories/<int:memory_id>/": owners(),
    "settings/memories/delete/": signed_in(ONWARD, "POST", memory="1"),
    "settings/links/": signed_in(),
    "settings/links/<uuid:conversation_id>/revoke/": signed_in(ONWARD, "POST"),
    "settings/data/": signed_in(),
    "settings/data/imports/": signed_in(),
    "imports/<uuid:job_id>/": owners(400, "PUT"),
    "imports/<uuid:job_id>/start/": owners(400, "POST"),
    "imports/<uuid:job_id>/report/": owners(),
    "imports/<uuid:job_id>/dismiss/": signed_in(ONWARD, "POST"),
    "imports/": signed_in(400, "POST"),
    "c/<uuid:conversation_id>/delete/": owners(204, "POST"),
    "c/<uuid:conversation_id>/restore/": owners(200, "POST"),
}

ADMIN = {
    "admin/": staff(),
    "admin/usage.csv": admins(),
    "admin/login/": staff(ONWARD),
    "admin/logout/": ("GET", (LOGIN, 403, 405, 405, 405)),
    "admin/password_change/": staff(ONWARD),
    "admin/password_change/done/": staff(),
    "admin/autocomplete/": admins(),
    "admin/jsi18n/": staff(),
    "admin/r/<path:content_type_id>/<path:object_id>/": staff(404),
    "admin/^(?P<app_label>catalog|accounts|audit|conversations|knowledge|auth)/$": ("GET", (LOGIN, 403, 404, 200, 404)),
    "admin/(?P<url>.*)$": staff(404),
    "admin/auth/user/<id>/password/": admins(),
    "admin/catalog/agent/offers/": admins(404, 404, "POST"),
    "admin/catalog/backend/test/": admins(method="POST"),
    "admin/catalog/mcpserver/test/": admins(method="POST"),
    "admin/catalog/signin/test/": admins(method="POST"),
    "admin/catalog/collection/<int:pk>/upload/": admins(400, method="POST"),
    "admin/catalog/collection/<int:pk>/progress/": admins(),
}

# What an agent editor and a superuser may do with each kind of row: add, view, change, delete.
MODELS = {
    "accounts/apikey": ("", "vd"),
    "accounts/invitation": ("", "avcd"),
    "audit/event": ("", "v"),
    "auth/group": ("", "avcd"),
    "auth/user": ("", "avcd"),
    "catalog/agent": ("avcd", "avcd"),
    "catalog/backend": ("", "avcd"),
    "catalog/collection": ("", "avcd"),
    "catalog/mcpserver": ("", "avcd"),
    "catalog/price": ("", "avcd"),
    "catalog/quota": ("", "avcd"),
    "catalog/signin": ("", "avcd"),
    "catalog/sitesettings": ("", "vc"),
    "catalog/team": ("avcd", "avcd"),
    "conversations/feedback": ("", "v"),
    "knowledge/document": ("", "vd"),
}

# The API takes a key, and the stranger has none. NAME is an agent that only its group and superusers may use.
API = {
    "models": ("GET", (401, 200, 200, 200, 200)),
    "models/NAME": ("GET", (401, 404, 404, 200, 200)),
    "chat/completions": ("POST", (401, 404, 404, 200, 200)),
}

# Each names the owner's conversation, in which a call is waiting. A stranger gets no socket.
COMMANDS = {
    "follow": ("current", "snapshot"),
    "switch": ("current", "snapshot"),
    "stop": ("current", "current"),
    "receipt": (None, None),
    "decide": ("refused", "accepted"),
    "retry": ("refused", "accepted"),
    "send": ("refused", "accepted"),
}


def model_pages():
    """Pages are read, and forms are sent empty, which shows who may and changes nothing."""
    for model, rights in MODELS.items():

        def row(right, outcome=200, method="GET", rights=rights):
            editor, superuser = (outcome if right in given else 403 for given in rights)
            return admins(superuser, editor, method)

        is_single, one = model == "catalog/sitesettings", f"admin/{model}/<path:object_id>/"
        yield f"admin/{model}/", row("v", ONWARD if is_single else 200)
        yield f"admin/{model}/add/", row("a", method="POST")
        yield one, staff(ONWARD)
        yield f"{one}history/", admins()
        yield f"{one}change/", row("v")
        yield f"{one}change/", row("c", ONWARD if is_single else 200, "POST")
        yield f"{one}delete/", row("d")


def patterns(resolver, prefix=""):
    for entry in resolver.url_patterns:
        route = prefix + str(entry.pattern)
        yield from patterns(entry, route) if hasattr(entry, "url_patterns") else [route]
