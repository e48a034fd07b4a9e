import json
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from chatapp.catalog.admin.groups import GroupsForm
from chatapp.catalog.configured import SettingError
from chatapp.catalog.models import Backend
from chatapp.catalog.portraits import portrait


@dataclass(frozen=True)
class StoredPicture:
    """What a file input needs in order to link to the current file, and to offer Clear."""

    url: str

    def __str__(self) -> str:
        return str(_("This picture"))


class AgentForm(GroupsForm):
    portrait = forms.FileField(
        label=_("Picture"), required=False, help_text=_("Any image. It is scaled down and shown round.")
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if isinstance(instructions := self.fields.get("instructions"), forms.CharField):
            instructions.strip = False
        if "mode" in self.fields:
            self.fields["mode"].required = True
        if "backend" in self.fields:  # The page's script hides what the chosen backend has no use for.
            unused = {
                backend.pk: [
                    *backend.connector.ignores,
                    *["tools", "max_rounds", "max_result_characters"] * (not backend.connector.takes_tools),
                ]
                for backend in Backend.objects.all()
            }
            self.fields["backend"].widget.widget.attrs["data-unused"] = json.dumps(unused)
        if self.instance.pk:
            self.initial["portrait"] = self.instance.picture and StoredPicture(self.instance.picture_url)

    def clean_portrait(self) -> None:
        upload = self.cleaned_data["portrait"]
        if upload is False:
            self.instance.picture = ""
        elif isinstance(upload, UploadedFile):
            try:
                self.instance.picture = portrait(upload.name or "", upload.read())
            except SettingError as error:
                raise forms.ValidationError(error.problem) from None

    def clean_instructions(self) -> str:
        return str(self.cleaned_data["instructions"]).replace("\r\n", "\n")  # Browsers add the carriage returns.

    def clean_output_schema(self) -> str:
        return str(self.cleaned_data["output_schema"]).replace("\r\n", "\n")
