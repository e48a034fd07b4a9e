import shutil

from django import forms
from django.conf import settings
from django.utils.translation import gettext as _

from chatapp.transfer.limits import MAX_BYTES, MAX_FILES, printable


class NamedForm(forms.Form):
    name = forms.CharField()

    def clean_name(self) -> str:
        """Safe as the name of a file, and with its ending kept."""
        name = printable(self.cleaned_data["name"]).replace("/", "_").replace("\\", "_").replace(":", "_")
        while len(name.encode()) > 200:
            name = name[: len(name) // 2] + name[len(name) * 3 // 4 :]
        return name if name.strip(". ") else "file"


class UploadForm(NamedForm):
    """Announces an upload, so that one that is too large is refused before it is sent."""

    size = forms.IntegerField(min_value=0)

    def clean_size(self) -> int:
        size: int = self.cleaned_data["size"]
        if size > MAX_BYTES:
            raise forms.ValidationError(_("An export can have up to %(size)d GB.") % {"size": MAX_BYTES // 1000**3})
        # The upload, its rows and their index.
        if not settings.BUCKET and size * 3 > shutil.disk_usage(settings.DATA_DIR).free:
            raise forms.ValidationError(_("The server’s disk has no room for this export. Tell an admin."))
        return size


class SliceForm(NamedForm):
    number = forms.IntegerField(min_value=0, max_value=MAX_FILES)
    offset = forms.IntegerField(min_value=0)
