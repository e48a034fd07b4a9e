import json

import pytest
from django.core.management import CommandError, call_command
from msgspec.structs import replace

from agents import Data, File, Native, Text, Thought, ToolCall, ToolResult
from chatapp import pictures
from chatapp.conversations.models import Attachment, Feedback, Turn
from chatapp.personal.models import Profile
from chatapp.transfer import archive, markdown
from tests.chatapp.pictures.card import card, saved
from tests.chatapp.transfer.exports import unzipped, zipped
from tests.chatapp.trees import say, shown, talk

pytestmark = pytest.mark.django_db


def exported(user):
    return b"".join(archive.pieces(user))


@pytest.fixture
def rich(ann):
    conversation = talk(
        ann, " Exact\0\r\n", "First try", title="Ünï", place="pinned", folder=ann.folders.create(name="F")
    )
    photo, sheet = (Attachment(owner=ann, conversation=conversation) for _ in range(2))
    photo.keep("photo.jpg", pictures.Picture(saved(card(), "JPEG", quality=40), "image/jpeg", 240, 160))
    sheet.keep("data.json", File("", data=b"[1]", media_type="application/json"))
    tool = ToolCall("1", "draw", "{}", "claimed"), ToolResult("1", "Drawn", images=(photo.as_part(),))
    [reply] = say(
        conversation, conversation.leaf.parent, (Thought("Hm"), *tool, Text("Here"), sheet.as_part(), Data("[1.5]"))
    )
    say(conversation, reply, (photo.as_part(), Text("And this?")), "Last")
    Feedback.objects.create(turn=reply, agent="helper", rating="up", comment="Good")
    Profile.objects.create(user=ann, instructions="Be brief.")
    ann.prompts.create(name="fix", text="  Fix this:\n")
    ann.folders.create(name="Empty")
    return conversation


def test_an_export_imports_elsewhere_unchanged(rich, ann, bob, bring):
    before = exported(ann)
    ann.delete()
    assert bring(before, user=bob) == "Imported 1 conversation.\n"
    assert unzipped(exported(bob)) == unzipped(before)
    assert len(unzipped(before)) == 4


def test_on_the_same_site_it_adds_nothing_for_its_owner_and_is_a_copy_for_another(rich, ann, bob, bring):
    assert "Already here: 1" in bring(exported(ann))
    for expected in ("Imported 1", "Already here: 1"):
        assert expected in bring(exported(ann), user=bob)
    assert shown(bob.conversations.get()) == shown(rich)
    image = bob.conversations.get().leaf.parent.message.images[0]
    assert bob.attachments.get(pk=Attachment.id_in(image)).read() == ann.attachments.get(name="photo.jpg").read()


def test_it_leaves_out_what_is_temporary_deleted_live_or_for_staff(ann, send):
    talk(ann, "Hidden", place="temporary")
    talk(ann, "Hidden").discard()
    send("Live")
    reply = talk(ann, "Q", (Native("anthropic", {"signature": "Hidden"}, "origin"), Text("A"))).leaf
    reply.message = replace(reply.message, metadata={"error": {"explanation": "Failed", "detail": "Hidden"}})
    reply.save()
    files = unzipped(exported(ann))
    assert (len(files), b"Hidden" in b"".join(files.values()), b"streaming" in b"".join(files.values())) == (
        3,
        False,
        False,
    )


def forged(ann, change):
    conversation = talk(ann, "Q", "A")
    stored = json.loads(unzipped(exported(ann))[f"conversations/{conversation.pk}.json"])
    conversation.delete()
    change(stored, stored["turns"][1])
    return stored


def test_a_forged_file_opens_no_call_and_sends_nothing_raw_to_a_backend(ann, bob, bring):
    others = Attachment(owner=bob)
    others.keep("private.png", pictures.Picture(b"private", "image/png", 1, 1))

    def change(stored, reply):
        reply["status"] = "waiting"
        reply["message"]["parts"] += [
            {"type": "toolcall", "id": "1", "name": "pay", "state": "waiting"},
            {"type": "native", "connector": "openai-chat", "value": {}},
            {"type": "image", "url": "http://127.0.0.1/inside"},
            {"type": "image", "url": f"attachment:{others.pk}", "name": "theirs"},
        ]

    assert "theirs was not in the export" in bring(forged(ann, change))
    reply = ann.conversations.get().leaf
    assert (reply.status, [type(part) for part in reply.message.parts]) == (
        "stopped",
        [Text, ToolCall, File, File, ToolResult],
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda stored, reply: stored.update(parley=2),
        lambda stored, reply: stored["turns"].reverse(),
        lambda stored, reply: stored.update(leaf=reply["parent"]),
        lambda stored, reply: reply["message"].update(role="system"),
        lambda stored, reply: reply["message"].update(metadata={"error": {"link": "javascript:x"}}),
        lambda stored, reply: reply["message"].update(metadata={"notices": 5}),
        lambda stored, reply: reply["message"].update(parts=[{"type": "data", "text": "{"}]),
    ],
)
def test_a_conversation_that_breaks_the_format_is_named_and_left_out(ann, bring, change):
    assert "“Talk” could not be read" in bring(forged(ann, change))
    assert not Turn.objects.exists()


def test_an_id_from_someone_elses_conversation_changes_nothing_there(ann, bob, bring):
    theirs = talk(bob, "Theirs")

    def change(stored, reply):
        stored["leaf"] = reply["message"]["id"] = str(theirs.leaf_id)

    assert "could not be read" in bring(forged(ann, change))
    assert (shown(theirs), ann.conversations.count()) == (["Theirs"], 0)


def test_imported_settings_replace_nothing(rich, ann, bring):
    settings = {"parley": 1, "instructions": "Other", "prompts": [{"name": "fix", "text": "Other"}]}
    report = bring(zipped({"settings.json": settings}))
    assert ("left as they are" in report, "/fix: You already have" in report) == (True, True)
    assert (Profile.instructions_of(ann), ann.prompts.get().text) == ("Be brief.", "  Fix this:\n")


def test_markdown_has_the_shown_branch_and_closes_a_fence_that_was_cut_off(rich):
    say(rich, rich.leaf, "Code?", "````python\n```\ncut", "Next")
    text = markdown.document(rich, "https://chat.example")
    assert "First try" not in text
    for piece in [
        "# Ünï\n",
        " Exact\0\r\n",
        "> Hm",
        "**draw** (Done)",
        "![photo.jpg](https://chat.example/attachments/",
        "cut\n````\n\n## You",
    ]:
        assert piece in text


def test_the_commands_name_what_is_not_there(ann, tmp_path):
    for arguments, cause in [
        (["export_chats", "nobody", tmp_path / "a.zip"], "no user named 'nobody'"),
        (["export_chats", "ann", tmp_path / "absent/a.zip"], "No such file"),
        (["import_chats", "ann", tmp_path / "absent.zip"], "absent.zip: No such file"),
    ]:
        with pytest.raises(CommandError, match=cause):
            call_command(*arguments)
