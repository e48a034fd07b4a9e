"""Turns the files that an export names or holds into attachments of one conversation."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _
from msgspec.structs import replace

from agents import File, Image, Part, ToolResult
from chatapp import pictures
from chatapp.conversations.models import Attachment, Conversation
from chatapp.conversations.models.attachments import ATTACHMENT_SCHEME, MISSING
from chatapp.transfer.bundle import Bundle
from chatapp.transfer.limits import UnreadableError, printable

_SIGNATURES = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8\xff"}


class Files:
    def __init__(
        self, bundle: Bundle, conversation: Conversation, id_for: Callable[[str], UUID], is_ours: bool
    ) -> None:
        self._bundle, self._conversation, self._id_for, self._is_ours = bundle, conversation, id_for, is_ours
        self.unlinked: set[UUID] = set()
        """Until their turns are stored, these count as unsent, so that they go by themselves after a crash."""
        self.problems: list[str] = []

    def resolve(self, parts: Iterable[Part]) -> Iterator[Part]:
        for part in parts:
            if isinstance(part, ToolResult):
                yield replace(part, images=tuple(i for i in map(self._kept, part.images) if isinstance(i, Image)))
            else:
                yield self._kept(part) if isinstance(part, Image | File) else part

    def _kept(self, part: Image | File) -> Image | File:
        if not part.data and not part.url.startswith(ATTACHMENT_SCHEME):
            return File(part.name, part.url) if isinstance(part, Image) else part  # No backend is to fetch it.
        key = (
            part.url.removeprefix(ATTACHMENT_SCHEME) if part.url else sha256(part.name.encode() + part.data).hexdigest()
        )
        name = Attachment.clean_name(part.name or self._bundle.name_of(key))
        pk, owner_id = self._id_for(key), self._conversation.owner_id
        ours = Q(conversation=self._conversation.pk) | Q(conversation=None)
        if not (attachment := Attachment.objects.filter(ours, pk=pk, owner=owner_id).first()):
            try:
                content = self._content(part, key, name)
            except UnreadableError as error:
                self.problems.append(str(error))
                return File(name, MISSING)
            (attachment := Attachment(pk, owner_id=owner_id)).keep(name, content)
        if not attachment.conversation_id:
            self.unlinked.add(pk)
        return attachment.as_part()

    def _content(self, part: Image | File, key: str, name: str) -> pictures.Picture | File:
        self._bundle.heartbeat()
        if not (data := part.data):
            if not (member := self._bundle.assets.get(key)):
                raise UnreadableError(_("%(name)s was not in the export.") % {"name": name})
            with member.open() as file:
                data = file.read(pictures.MAX_BYTES + 1)
        if len(data) > pictures.MAX_BYTES:
            message = _("%(name)s is larger than the limit of %(size)d MB.")
            raise UnreadableError(message % {"name": name, "size": pictures.MAX_BYTES // 1024**2})
        if isinstance(part, File):
            return File(name, data=data, media_type=printable(part.media_type))
        try:
            picture = pictures.normalise(data)
        except pictures.UnreadableError as error:
            self.problems.append(f"{name} {error} " + _("It is kept as a file to download."))
            return File(name, data=data)
        # Parley has converted it once already, and each time would cost a JPEG some of its quality.
        is_ours = self._is_ours and (picture.width, picture.height) == (part.width, part.height)
        signature = _SIGNATURES.get(part.media_type)
        if is_ours and signature and data.startswith(signature) and len(data) <= pictures.MAX_PICTURE_BYTES:
            return pictures.Picture(data, part.media_type, picture.width, picture.height)
        return picture
