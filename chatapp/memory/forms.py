from django import forms
from django.utils.translation import gettext as _

from agents.memories import MAX_FACTS
from agents.quoting import one_line
from chatapp.memory.models import Memory


class MemoryForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Memory
        fields = ["text"]
        widgets = {"text": forms.Textarea({"dir": "auto", "rows": 2})}

    def clean_text(self) -> str:
        if not self.instance.pk and self.instance.owner.memories.count() >= MAX_FACTS:
            raise forms.ValidationError(_("You can have up to %(count)d memories.") % {"count": MAX_FACTS})
        self.instance.vector = b""
        return one_line(self.cleaned_data["text"])
