from typing import Any

from allauth.core import context
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.totp.internal.auth import SECRET_SESSION_KEY


class SetupForm(ActivateTOTPForm):  # type: ignore[misc]
    """It keeps its key when the page is loaded again, as a phone does on the way back from the authenticator."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        session = context.request.session
        shown = session.get(SECRET_SESSION_KEY)
        super().__init__(*args, **kwargs)
        self.secret: str = shown or self.secret
        session[SECRET_SESSION_KEY] = self.secret
