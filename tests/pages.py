"""Every page that can be read, and the number of queries that it takes however large the site is.

A name in braces is one that `tests.population` gives. A POST sends its query as the form.
"""

from urllib.parse import parse_qsl


class Varies(int):
    """The queries with one row of each kind, of a page that takes another number with more. A comment says why."""


STRANGER = {
    "/healthz": 0,
    "/readyz": 1,
    "/healthz/probe/wrong/": 0,
    "/manifest.json": 0,
    "/setup/wrong/": 1,
    "/accounts/login/": 1,
    "/accounts/login/code/": 0,
    "/accounts/inactive/": 0,
    "/accounts/signup/": 0,
    "/accounts/invitation/wrong/": 1,
    "/accounts/sso/wrong/": 1,
    "/accounts/sso/wrong/callback/": 1,
    "/accounts/password/forgotten/": 0,
    "/accounts/password/reset/MQ/wrong/": 1,
}

# Two of each are for the session and its user.
OWNER = {
    "/": 11,
    "/c/{conversation}/": 13,
    "/c/{conversation}/?at={question}": 18,
    "/c/{conversation}/markdown/": 5,
    "/c/{conversation}/share/": 6,
    "/lists/": 5,
    "/lists/recent/": 3,
    "/lists/archived/": 3,
    "/lists/{folder}/": 3,
    "POST /search/?q={word}": Varies(7),  # A word that fills a page needs no index.
    "/prompts/": 3,
    "/turns/{reply}/earlier/": 4,
    "/turns/{question}/later/": 6,
    "/turns/{reply}/text/": 3,
    "/details/{reply}/": 5,
    "/details/{reply}/sent/{digest}/": 4,
    "/attachments/{attachment}/": 3,
    "/agents/agent0/picture/": 3,
    "/documents/{document}/": 3,
    "/s/{share}/": 5,
    "/s/{share}/from/1/": 5,
    "/s/{share}/files/{signed}/": 5,
    "/settings/": 3,
    "/settings/account/": 6,
    "/settings/usage/": 9,  # One is for the quota that covers the person.
    "/settings/keys/": 4,
    "/settings/prompts/": 3,
    "/settings/prompts/{prompt}/": 4,
    "/settings/memories/": 3,
    "/settings/memories/{memory}/": 4,
    "/settings/links/": 4,
    "/settings/data/": Varies(5),  # One for each of the last five imports.
    "/settings/data/imports/": Varies(5),  # The same.
    "/imports/{import}/report/": 4,
    "/accounts/logout/": 2,
    "/accounts/sso/provider0/connect/": 14,
    "/accounts/password/change/": 2,
    "/accounts/confirm/": 10,
    "/accounts/confirm/code/": 6,
    "/accounts/two-step/": 2,
    "/accounts/two-step/on/": 14,
    "/accounts/two-step/off/": 3,
    "/accounts/two-step/codes/": 3,
    "/accounts/two-step/codes/new/": 14,
}

ADMIN = {
    "/admin/": 12,
    "/admin/?days=365": 12,
    "/admin/?agent=agent0": 12,
    "/admin/?group={group}": 10,
    "/admin/?user={user}": 7,
    "/admin/login/": 2,
    "/admin/logout/": 2,
    "/admin/password_change/": 2,
    "/admin/password_change/done/": 2,
    "/admin/autocomplete/?app_label=catalog&model_name=quota&field_name=user": 5,
    "/admin/jsi18n/": 2,
    "/admin/r/0/0/": 3,
    "/admin/catalog/": 2,
    "/admin/wrong/": 2,
    "/admin/auth/user/{user}/password/": 4,
    "/admin/catalog/collection/{collection}/progress/": 5,
    "/admin/accounts/apikey/?q=user": 5,
    "/admin/accounts/invitation/?q=guest": 6,
    "/admin/audit/event/?q=user0": 5,
    "/admin/audit/event/?action__exact=changed": 5,
    "/admin/auth/group/?q=group": 5,
    "/admin/auth/user/?q=user": 7,
    "/admin/auth/user/?groups__id__exact={group}": 7,
    "/admin/catalog/agent/?q=agent": 6,
    "/admin/catalog/team/?q=team": 11,
    "/admin/conversations/feedback/?agent=agent0&rating__exact=up": 6,
    "/admin/knowledge/document/?q=notes": 6,
    "/admin/knowledge/document/?collection__id__exact={collection}&state__exact=ready": 6,
    "POST /admin/auth/group/{group}/change/?name=group0": 73,
    "POST /admin/catalog/sitesettings/{sitesettings}/change/": 48,
}

# The list, and the pages that add, change and delete a row and tell its history. None is a page that nobody may open.
# Django takes a query to name each part of an agent that stands in the way of a deletion, or goes with it.
MODEL_PAGES = ("", "add/", "{pk}/change/", "{pk}/delete/", "{pk}/history/")
MODELS = {
    "accounts/apikey": (5, None, 5, 3, 5),
    "accounts/invitation": (6, 4, 6, 5, 6),
    "audit/event": (5, None, 4, None, 5),
    "auth/group": (5, 4, 6, Varies(12), 6),
    "auth/user": (7, 3, 8, 6, 6),
    "catalog/agent": (6, 11, 31, Varies(17), 6),
    "catalog/backend": (5, 3, 4, Varies(10), 5),
    "catalog/collection": (6, 5, 9, 8, 6),
    "catalog/mcpserver": (5, 3, 4, Varies(7), 5),
    "catalog/price": (11, 4, 6, 4, 6),
    "catalog/quota": (Varies(6), 5, 6, 3, 5),  # The list takes one for what is used of each.
    "catalog/signin": (5, 3, 4, 3, 5),
    "catalog/sitesettings": (3, None, 4, None, 6),
    "catalog/team": (11, 9, 22, Varies(22), 11),
    "conversations/feedback": (6, None, 7, None, 5),
    "knowledge/document": (6, None, 5, 4, 5),
}

# These read slice by slice, so that no cursor stays open, and take more queries the more they send.
DOWNLOADS = {"/export/": "owner", "/admin/usage.csv": "admin"}

API = {
    "/v1/models": 2,
    "/v1/models/agent0": 3,
    "POST /v1/chat/completions": 11,  # Each further quota that covered the person would add two.
}
COMPLETION = {"model": "plain", "messages": [{"role": "user", "content": "Hi"}]}


def pages():
    """Each one's visitor, its line in the tables, and its queries."""
    for visitor, table in {"stranger": STRANGER, "owner": OWNER, "admin": ADMIN}.items():
        for line, queries in table.items():
            yield visitor, line, queries
    for model, counts in MODELS.items():
        for page, queries in zip(MODEL_PAGES, counts, strict=True):
            if queries is not None:
                yield "admin", f"/admin/{model}/{page.replace('pk', model.partition('/')[2])}", queries


def request_for(line, things):
    """The method, the path and the form."""
    method, _, path = line.format_map(things).rpartition(" ")
    if not method:
        return "GET", path, {}
    path, _, form = path.partition("?")
    return method, path, dict(parse_qsl(form))
