from functools import cache

from django import template
from lucide.templatetags.lucide import lucide

register = template.Library()


@register.simple_tag
@cache
def icon(name: str) -> str:
    """An inline Lucide icon. It is decoration: its button or its neighbour carries the name."""
    return lucide(name, size=20, aria_hidden="true", stroke_width=1.75)
