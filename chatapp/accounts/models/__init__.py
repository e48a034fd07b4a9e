from chatapp.accounts.models.claims import ClaimedGroup
from chatapp.accounts.models.invitations import Invitation
from chatapp.accounts.models.keys import ApiKey
from chatapp.accounts.models.setup import SetupLink

__all__ = ["ApiKey", "ClaimedGroup", "Invitation", "SetupLink"]
