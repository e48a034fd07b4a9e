"""For rows that can be limited to groups. Those go through a model of their own, which admin would not offer."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _


class GroupsForm(forms.ModelForm):  # type: ignore[type-arg]
    only_for = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label=_("Only for these groups"),
        help_text=_("With none ticked, it is open to everyone who is signed in. Groups are made under Groups."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["only_for"] = list(self.instance.groups.all())


class GroupsAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("groups")

    @admin.display(description=_("open to"))
    def only_for(self, row: Any) -> str:
        return ", ".join(group.name for group in row.groups.all()) or str(_("Everyone"))

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        form.instance.groups.set(form.cleaned_data["only_for"])
