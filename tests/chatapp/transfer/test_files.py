"""Exports as people pass them on, and as they go wrong."""

import json
from io import BytesIO

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from chatapp.conversations.models import Attachment
from chatapp.transfer import bundle, stream
from tests.chatapp.pictures.card import assert_is_the_card, card, saved
from tests.chatapp.transfer.exports import chatgpt, node, run_import, zipped
from tests.chatapp.trees import shown

WORDS = ["Où est 東京? 😀", "Ici.\r\n\tLà \\ud83d"]
CHAT = chatgpt(*WORDS)
POINTER = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-Ab12"}
CHAT["mapping"]["0"] = node("", None, "user", content={"content_type": "multimodal_text", "parts": [POINTER, WORDS[0]]})
TEXT = json.dumps([CHAT], ensure_ascii=False, indent=2)
IMAGE = saved(card(), "PNG")
FILES = {"conversations.json": TEXT.encode(), "file-Ab12-card.png": IMAGE}


def under(folder):
    return {folder + name: content for name, content in FILES.items()}


@pytest.mark.parametrize(
    "files",
    [
        under("My export/"),
        under("a\\b\\"),
        under("../../"),
        {**under("x/"), "__MACOSX/x/._conversations.json": b"\0\5\26\7", "x/.DS_Store": b"\0"},
        {"export.zip": zipped(FILES)},
        {
            "Conversations__1.zip": zipped({"conversations.json": [CHAT]}),
            "Files.zip": zipped({"file-Ab12-card.png": IMAGE}),
        },
        {"conversations (1).json": [CHAT], "user-1/file-Ab12-card.png": IMAGE, "file-Cd34-broken.json": b"{"},
        {**FILES, "conversations.json": {"version": 1, "conversations": [CHAT]}},
        {**FILES, "conversations.json": CHAT},
        *(
            {**FILES, "conversations.json": TEXT.replace("\n", "\r\n").encode(e)}
            for e in ("utf-8-sig", "utf-16", "utf-16-be")
        ),
    ],
    ids=lambda files: "",
)
def test_a_zip_that_was_packed_or_saved_again_gives_the_same(bring, ann, files):
    assert bring(zipped(files)) == "Imported 1 conversation.\n"
    assert shown(ann.conversations.get()) == WORDS
    assert_is_the_card(Attachment.objects.get(name="card.png").read())


@pytest.mark.django_db
@pytest.mark.parametrize("chosen", ["", "conversations.json"])
def test_an_unzipped_export_gives_the_same_by_its_folder_or_its_json(ann, tmp_path, chosen):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    assert run_import(ann, tmp_path / chosen) == "Imported 1 conversation.\n"
    assert Attachment.objects.count() == 1


def test_images_that_were_missing_arrive_with_the_whole_export(bring, ann):
    assert "file-Ab12 was not in the export" in bring([CHAT])
    assert bring(zipped(FILES)) == "Imported 0 conversations. Added to: 1.\n"
    assert ann.conversations.get().leaf.parent.message.images == [Attachment.objects.get().as_part()]


def test_an_image_that_cannot_be_read_is_kept_as_a_download(bring):
    assert "card.png is cut short" in bring(zipped({**FILES, "file-Ab12-card.png": IMAGE[:100]}))
    assert (Attachment.objects.get().width, Attachment.objects.get().read()) == (0, IMAGE[:100])


def test_the_other_files_of_an_export_are_named(bring):
    assert "no conversations: memories.json." in bring(zipped({**FILES, "memories.json": [{"memory": "x"}]}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty or cut short"),
        (b"<html>", "not valid JSON: .*invalid char.*<html>"),
        (TEXT.encode("cp1252", "replace"), "not JSON in UTF-8"),
        (b"[]", "holds no conversations"),
        (b'{"name": "package"}', "holds no conversations"),
        (zipped({"photo.png": IMAGE}), "holds no conversations"),
        (zipped(FILES)[:-30], "cut short or damaged"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped(FILES)})})}), "too many zips"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_imported_says_why(bring, ann, content, cause):
    with pytest.raises(CommandError, match=cause):
        bring(content)
    assert not ann.conversations.exists()


def test_a_file_that_is_cut_short_keeps_what_came_before_and_says_so(bring, ann):
    with pytest.raises(CommandError, match="cut short"):
        bring(json.dumps([chatgpt("Whole"), chatgpt("Cut", id="c2")]).encode()[:-20])
    assert shown(ann.conversations.get()) == ["Whole"]


def test_a_damaged_zip_beside_the_conversations_does_not_stop_them(bring, ann):
    with pytest.raises(CommandError, match=r"notes\.zip is cut short"):
        bring(zipped({**FILES, "other/notes.zip": b"PK", ".NET tips.json": [{}, chatgpt("Dot", id="c2")]}))
    assert ann.conversations.count() == 2


def test_limits_are_refused_by_name(bring, monkeypatch):
    monkeypatch.setattr(stream, "BUFFER", 2**16)
    monkeypatch.setattr(stream, "MAX_CONVERSATION_BYTES", 200_000)
    assert "Imported 8" in bring([chatgpt("x" * 50_000, id=str(number)) for number in range(8)])
    with pytest.raises(CommandError, match="a conversation of more than"):
        bring([chatgpt("x" * 400_000)])
    monkeypatch.setattr(bundle, "MAX_BYTES", 100_000)
    with pytest.raises(CommandError, match="can hold up to"):
        bring(zipped({"conversations.json": b" " * 200_000}))


@given(st.lists(st.sampled_from(["\\", "u", "d83d", "\ud83d", "\ude00", "😀", "é", '"', "a"])), st.integers(1, 14))
def test_half_an_emoji_becomes_one_mark_and_nothing_else_changes_wherever_the_file_is_cut(pieces, size):
    source = stream._Source(BytesIO(json.dumps("".join(pieces)).encode()), lambda position: None)
    read = json.loads(b"".join(iter(lambda: source.read(size), b"")))
    assert read == "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
