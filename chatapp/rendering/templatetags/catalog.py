from functools import cache

from django import template
from django.utils.html import json_script
from django.utils.translation import gettext
from django.utils.translation.trans_real import DjangoTranslation
from django.views.i18n import JavaScriptCatalog

register = template.Library()


@register.simple_tag
@cache
def script_catalog(language: str) -> str:
    """The translations for `i18n.js`. In the page, they cost no request."""
    view = JavaScriptCatalog()
    view.translation = DjangoTranslation(language, domain=view.domain)
    return json_script(view.get_catalog(), "catalog")


@register.filter
def translated(text: object) -> str:
    """For what the framework says. That is stored in English, and may be anyone's words, so it stays text."""
    return gettext(text) if isinstance(text, str) and text else ""
