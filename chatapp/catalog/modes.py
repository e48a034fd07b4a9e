"""A team's modes, in words for admins and for those who pick it."""

from django.utils.translation import gettext_lazy as _

MODES = {
    "round-robin": _("Round robin: each speaks in turn"),
    "moderated": _("Moderated: a model picks the next speaker"),
    "compare": _("Compare: all answer at once, side by side"),
}
LINEUPS = {
    "round-robin": _("A team that answers in turn: %(names)s."),
    "moderated": _("A team whose moderator picks the speakers: %(names)s."),
    "compare": _("A team that answers side by side: %(names)s."),
}
