"""Why a run failed, in terms that are the same for every backend."""

from enum import StrEnum

from agents.translation import translatable as _


class Cause(StrEnum):
    AUTH = "auth"
    QUOTA = "quota"
    RATE_LIMIT = "rate_limit"
    OVERFLOW = "overflow"
    FILTERED = "filtered"
    NOT_FOUND = "not_found"
    REJECTED = "rejected"
    UNAVAILABLE = "unavailable"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    DROPPED = "dropped"
    UNREADABLE = "unreadable"
    UNSUPPORTED = "unsupported"
    SETUP = "setup"

    @property
    def explanation(self) -> str:
        """A sentence that anyone may see."""
        return _EXPLANATIONS[self]

    @property
    def is_brief(self) -> bool:
        """Whether the same request may well succeed in a moment."""
        return self in (Cause.RATE_LIMIT, Cause.UNAVAILABLE, Cause.UNREACHABLE, Cause.DROPPED)


_EXPLANATIONS = {
    Cause.AUTH: _("The model service refused the API key."),
    Cause.QUOTA: _("The account with the model service is out of credit or quota."),
    Cause.RATE_LIMIT: _("The model service is getting too many requests and has hit its rate limit."),
    Cause.OVERFLOW: _("The conversation is too long for this model. Start a new one, or send less."),
    Cause.FILTERED: _("The model service's content filter blocked this."),
    Cause.NOT_FOUND: _("The model service does not know this model or address."),
    Cause.REJECTED: _("The model service rejected the request."),
    Cause.UNAVAILABLE: _("The model service is unavailable or had an error."),
    Cause.UNREACHABLE: _("The model service could not be reached."),
    Cause.TIMEOUT: _("The model service took too long to answer."),
    Cause.DROPPED: _("The connection to the model service was lost before the reply ended."),
    Cause.UNREADABLE: _("The model service sent something that is not a model's answer."),
    Cause.UNSUPPORTED: _("This agent's backend cannot take something that is in the request."),
    Cause.SETUP: _("This agent is not set up properly. An admin can fix it."),
}


class RunError(Exception):
    """A failure that was foreseen. Anyone may see the `explanation`, and only staff the `detail`."""

    def __init__(self, explanation: str, detail: str = "") -> None:
        super().__init__(explanation)
        self.explanation, self.detail = explanation, detail

    def __str__(self) -> str:
        return f"{self.explanation} {self.detail}".rstrip()


class SignInError(RunError):
    """The person has to sign in elsewhere, at `link`, and can then try again."""

    def __init__(self, explanation: str, link: str, detail: str = "") -> None:
        super().__init__(explanation, detail)
        self.link = link


class RefusedError(RunError):
    """A layer would not let the run go on. Nothing is broken, and the explanation is all that the reader sees."""


class BackendError(RunError):
    """A failed model call. `detail` holds the backend's own words and status."""

    def __init__(self, cause: Cause, detail: str = "", *, retry_after: float | None = None) -> None:
        super().__init__(cause.explanation, detail)
        self.cause, self.retry_after = cause, retry_after
