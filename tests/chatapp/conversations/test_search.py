import re
from html import unescape

import pytest
from django.contrib.auth.models import User
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from agents import Text, Thought
from chatapp import terms
from chatapp.conversations.search import index, results
from tests.chatapp.trees import erase_deleted, say, talk

pytestmark = pytest.mark.django_db


def marks(user, query):
    found, _ = results.search(user, query)
    return [unescape(mark) for result in found for mark in re.findall("<mark>(.*?)</mark>", result.snippet or "")]


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("an Ünïcödé text", "unicode", ["Ünïcödé"]),
        ("plain unicode", "ÜNÏCÖDÉ", ["unicode"]),
        ("cafe\u0301 au lait", "café", ["cafe\u0301"]),
        ("Die Straße in Łódź", "strasse lodz", ["Straße", "Łódź"]),
        ("İstanbul'da ılık", "istanbul ilik", ["İstanbul", "ılık"]),
        ("ΟΔΥΣΣΕΎΣ", "οδυσσευς", ["ΟΔΥΣΣΕΎΣ"]),
        ("明日は東京タワーへ", "東京", ["東京"]),
        ("明日は東京タワーへ", "ﾀﾜｰ", ["タワー"]),
        ("我有一只猫", "猫", ["猫"]),
        ("用Python写代码", "python 代码", ["Python", "代码"]),
        ("서울에서 만나요", "서울", ["서울"]),
        ("ฉันรักภาษาไทย", "ภาษา", ["ภาษา"]),
        ("שָׁלוֹם עולם", "שלום", ["שָׁלוֹם"]),
        ("مَرْحَبًا بكم", "مرحبا", ["مَرْحَبًا"]),
        ("हिन्दी भाषा", "हिन्दी", ["हिन्दी"]),
        ("a gardener's beans", "bean garden", ["garden", "bean"]),
        ("call snake_case() in <b>Go</b>", "case go", ["case", "Go"]),
        ("nul\0here", "here", ["here"]),
        ("good goats", "go", []),
        ("unicode", "code", []),
        ("京都と東京", "東京都", []),
        ("one", "one two", []),
        ("anything", "\" * OR NEAR( ' & :* \\ % _ \0", []),
    ],
)
def test_a_query_finds_and_marks(ann, text, query, marked):
    talk(ann, text)
    assert marks(ann, query) == marked


class TestAnyText(TestCase):
    @settings(max_examples=150)
    @given(st.text(st.characters(codec="utf-8", max_codepoint=0xFFFF), max_size=60), st.integers(0, 3))
    def test_each_of_its_words_finds_it(self, text, padding):
        talk(user := User.objects.create(username="u"), "<pad> " * 33 * padding + text)
        for word in terms.words(text):
            found = results.search(user, word)[0][-1]
            assert set(re.findall("<[^>]*>", found.snippet)) == {"<mark>", "</mark>"}


def test_other_branches_and_the_archive_are_searched_but_not_thoughts_or_what_is_deleted_or_anothers(ann, bob):
    conversation = talk(ann, "Question", (Thought("zebra pondered"), Text("An old zebra")), place="archived")
    old = conversation.leaf
    say(conversation, old.parent, "A new horse")
    talk(bob, "zebra")
    talk(ann, "zebra").discard()
    assert [result.turn for result in results.search(ann, "zebra")[0]] == [old.pk]
    assert marks(ann, "pondered") == []


def test_a_title_is_found_by_its_new_name(ann):
    talk(ann, "Hi", title="Old").change(title="Crème <brûlée>")
    assert [result.title for result in results.search(ann, "brulee")[0]] == ["Crème &lt;<mark>brûlée</mark>&gt;"]
    assert results.search(ann, "old")[0] == []


@pytest.mark.parametrize("newest", [5, 30, 2000])
def test_pages_give_every_match_once_and_the_newest_first_whichever_way_they_are_found(ann, monkeypatch, newest):
    monkeypatch.setattr(results, "NEWEST", newest)
    turns = say(ann.conversations.create(title="T"), None, *(f"match {n}" for n in range(50)))
    pages = [results.search(ann, "match", offset) for offset in (0, 20, 40)]
    assert [result.turn for found, _ in pages for result in found] == [turn.pk for turn in reversed(turns)]
    assert [has_more for _, has_more in pages] == [True, True, False]


def test_a_common_word_is_still_required_though_only_the_rare_one_is_looked_up(ann):
    talk(ann, *["the usual"] * 50, "a zebra", "their zebra")
    assert marks(ann, "the zebra") == ["the", "zebra"]


def test_words_at_both_ends_of_a_long_message_are_found_together(ann):
    talk(ann, "budget " + " ".join(f"wört{number % 40_000}" for number in range(300_000)) + " zebra")
    assert (marks(ann, "zebra"), marks(ann, "zebra budget")) == (["zebra"], ["budget"])


def test_a_message_of_more_words_than_are_indexed_is_found_by_its_first(ann):
    talk(ann, "budget " + " ".join(f"{'ж' * 30}{number}" for number in range(60_000)))
    assert marks(ann, "budget") == ["budget"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It is about FTS5, and runs with `make test`.")
def test_compacting_leaves_no_deleted_term_in_an_index_of_many_pages(ann):
    for number in range(30):
        talk(ann, " ".join(f"kept{number}w{word * 7919}" for word in range(3000)))
    talk(ann, "secretword").discard()
    erase_deleted()

    def is_there():
        with connection.cursor() as cursor:
            return any(b"secretword" in block for (block,) in cursor.execute("SELECT block FROM search_terms_data"))

    assert is_there()
    assert index.compact_some(anew=True)
    for _ in range(100):
        talk(ann, "Meanwhile, others go on talking.")
        if not index.compact_some():
            break
    else:
        pytest.fail("It never ended.")
    assert not is_there()
    assert marks(ann, "kept7w7919") != []
