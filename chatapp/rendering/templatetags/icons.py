from functools import cache

from django import template
from django.utils.safestring import mark_safe
from lucide.templatetags.lucide import lucide

register = template.Library()


@register.simple_tag
@cache
def icon(name: str) -> str:
    """An inline Lucide icon. It is decoration: its button or its neighbour carries the name."""
    return lucide(name, size=20, aria_hidden="true", stroke_width=1.75)


@register.simple_tag
def repeated_icon(name: str) -> str:
    """A reference to an icon that the page defines once, with `icon_sources`."""
    size = 'width="20" height="20" viewBox="0 0 20 20"'  # Without the box, a style that shrinks it would crop it.
    return mark_safe(f'<svg {size} aria-hidden="true"><use href="#icon-{name}"/></svg>')


@register.simple_tag
@cache
def icon_sources(names: str) -> str:
    sources = (lucide(name, size=20, id=f"icon-{name}", stroke_width=1.75) for name in names.split())
    return mark_safe(f"<div hidden>{''.join(sources)}</div>")
