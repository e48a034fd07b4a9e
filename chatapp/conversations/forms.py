from datetime import UTC, datetime

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _

from chatapp.conversations.models import Feedback, Place
from chatapp.conversations.models.conversations import TITLE_LENGTH

_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class ChangeForm(forms.Form):
    """Only what is posted changes. A blank folder is none."""

    title = forms.CharField(required=False, max_length=TITLE_LENGTH)
    place = forms.ChoiceField(required=False, choices=[(p, p) for p in Place.values if p != Place.TEMPORARY])
    folder = forms.CharField(required=False, max_length=100)

    def clean_title(self) -> str:
        if not (title := " ".join(self.cleaned_data["title"].split())) and "title" in self.data:
            raise forms.ValidationError(_("A title cannot be empty."))
        return title


class FolderForm(forms.Form):
    name = forms.CharField(max_length=100, error_messages={"required": _("A folder needs a name.")})


class FeedbackForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Feedback
        fields = ["rating", "comment"]


class CursorForm(forms.Form):
    """The last row that a list has shown."""

    at = forms.DateTimeField(validators=[MinValueValidator(_EARLIEST), MaxValueValidator(_LATEST)])
    id = forms.UUIDField()


class ListsForm(forms.Form):
    rows = forms.IntegerField(max_value=2000)


class SearchForm(forms.Form):
    offset = forms.IntegerField(min_value=0, max_value=100_000)
