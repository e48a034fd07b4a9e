"""What an export holds besides conversations: instructions, saved prompts, folders and memories."""

from collections.abc import Iterator
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from chatapp.memory.forms import MemoryForm
from chatapp.memory.models import Memory
from chatapp.personal.forms import InstructionsForm, PromptForm
from chatapp.personal.models import Profile, Prompt
from chatapp.transfer.formats import parley
from chatapp.transfer.limits import UnreadableError
from chatapp.transfer.storing import folder_named


def of(user: User) -> parley.StoredSettings:
    prompts = [parley.StoredPrompt(prompt.name, prompt.text) for prompt in user.prompts.all()]
    folders = sorted(user.folders.values_list("name", flat=True))
    memories = list(user.memories.order_by("pk").values_list("text", flat=True))
    return parley.StoredSettings(parley.FORMAT, Profile.instructions_of(user), prompts, folders, memories)


def recognises(value: object) -> bool:
    return isinstance(value, dict) and {"parley", "instructions"} <= value.keys()


def restore(user: User, value: dict[str, Any]) -> Iterator[str]:
    """Add what the user lacks, replace nothing, and say what was left out."""
    parley.check_format(value)
    try:
        stored = msgspec.convert(value, parley.StoredSettings)
    except ValueError as error:
        raise UnreadableError(f"settings.json: {error}") from None
    for name in stored.folders:
        folder_named(user, name)
    profile = Profile.objects.get_or_create(user=user)[0]
    if stored.instructions not in ("", profile.instructions):
        form = InstructionsForm({"instructions": stored.instructions}, instance=profile)
        if not profile.instructions and form.is_valid():
            form.save()
        else:
            yield _("Your personal instructions were left as they are.")
    present = of(user)
    for text in (text for text in dict.fromkeys(stored.memories) if text not in present.memories):
        if (memory_form := MemoryForm({"text": text}, instance=Memory(owner=user))).is_valid():
            memory_form.save()
        else:
            yield _("Not all memories were kept.") + f" {memory_form.errors['text'][0]}"
            break
    for prompt in (prompt for prompt in stored.prompts if prompt not in present.prompts):
        prompt_form = PromptForm(msgspec.structs.asdict(prompt), instance=Prompt(owner=user))
        if prompt_form.is_valid():
            prompt_form.save()
        else:
            yield f"/{prompt.name}: {next(iter(prompt_form.errors.values()))[0]}"
