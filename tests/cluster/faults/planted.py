"""`manage.py` with the bugs that its first argument names, to show that the checker finds them."""

import asyncio
import os
import sys
from pathlib import Path
from uuid import uuid4

import django
from msgspec.structs import replace


def publishing_before_the_commit():
    from chatapp.runs.journal import Journal

    async def append(self, entry, commit=Journal.append):
        commit(self, entry).add_done_callback(asyncio.Future.exception)
        return True

    Journal.append = append


def one_group_for_everyone():
    from chatapp.runs import groups

    groups.of_user = lambda user_id: "everyone"


def storing_under_a_new_id():
    from chatapp.runs import questions

    asked = questions.asked
    questions.asked = lambda user, talk, command, rows: asked(user, talk, replace(command, id=uuid4()), rows)


def sending_a_wrong_last_patch():
    from chatapp.rendering.live import LiveView, Patch

    async def finish(self, message, finish=LiveView.finish):
        patches = await finish(self, message)
        return [*patches, Patch(0, 1000, ["<p>Never said</p>"])] if len(self) else patches

    LiveView.finish = finish


def running_each_tool_twice():
    from agents import tool_call

    async def twice(request, run=tool_call._run):
        for _ in range(2):
            async for update in run(request):
                yield update

    tool_call._run = twice


def interrupting_nothing():
    from chatapp.runs.models import Run

    Run.interrupt = lambda self, is_own: False


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[3])
    from chatapp.cli import main

    bugs = sys.argv.pop(1)
    if "serve" in sys.argv:
        os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
        django.setup()
        for name in bugs.split():
            globals()[name]()
    main()
