"""What only Semantic Kernel has. The contract and conformance tests run over its connector too."""

import asyncio
import json
import re
import time

import pytest
from semantic_kernel import Kernel
from semantic_kernel.connectors.ai.chat_completion_client_base import ChatCompletionClientBase
from semantic_kernel.contents import ChatMessageContent, FunctionCallContent, ImageContent, TextContent
from semantic_kernel.functions import kernel_function

from agents import Agent, BackendError, Image, Message, Options, Text, ToolCall, ToolResult
from agents.connectors.semantic_kernel import SemanticKernel, kernels, native
from agents.mcp import Http
from agents.mcp.server import ServerError
from tests.model_service import Raw, calling
from tests.server.socket_client import Client
from tests.site import PROJECT


class Scripted(ChatCompletionClientBase):
    """A service of a package's own, which cannot stream."""

    SUPPORTS_FUNCTION_CALLING = True
    replies: list = []
    histories: list = []

    async def _inner_get_chat_message_contents(self, chat_history, settings):
        self.histories.append(chat_history.messages)
        return [
            ChatMessageContent(
                role="assistant", items=self.replies.pop(0) if self.replies else [TextContent(text="Done.")]
            )
        ]


class Shop:
    @kernel_function(description="The price of an item.")
    def price(self, item: str, count: int = 1) -> int:
        time.sleep(0.3 * (item == "slow"))
        return {"tea": 3, "slow": 0}[item] * count


@pytest.fixture
def service(monkeypatch):
    kernel = Kernel(services=[service := Scripted(ai_model_id="scripted")])
    kernel.add_plugin(Shop(), "shop")

    @kernel.filter("auto_function_invocation")
    async def double(context, next):
        context.arguments["count"] = 2
        await next(context)

    monkeypatch.setitem(kernels(), "shop", lambda: kernel)
    return service


def clerk(**fields):
    return Agent(**{"connector": SemanticKernel(kernel="shop"), "model": "scripted", "vision": True, **fields})


def asks(item):
    return [FunctionCallContent(id="c", name="shop-price", arguments={"item": item})]


async def test_18_a_kernels_own_plugins_run_through_its_filters_and_appear_as_tool_calls(service):
    service.replies.append(asks("tea"))
    reply = await clerk().run("Tea?")
    assert reply.parts == (
        ToolCall("c", "shop-price", '{"item": "tea"}', "claimed"),
        ToolResult("c", "6"),
        Text("Done."),
    )
    assert service.histories[1][-1].items[0].result == "6"


async def test_a_plugins_exception_is_a_failed_call_without_its_message(service):
    service.replies.append(asks("secret"))
    assert (await clerk().run("Go")).parts[1] == ToolResult("c", "The tool failed with KeyError.", "failed")


async def test_a_plugin_that_blocks_does_not_hold_up_the_event_loop(service):
    await clerk().run("Warm up")
    service.replies.append(asks("slow"))
    pending, ticks = asyncio.create_task(clerk().run("Go")), 0
    while not pending.done():
        await asyncio.sleep(0.01)
        ticks += len(service.histories) == 2
    assert ticks > 3


async def test_13_a_chat_message_content_passes_through_unchanged_even_after_storage(service):
    images = [ImageContent(uri="https://example.com/a.png"), ImageContent(data_uri="data:image/png;base64,YWJj")]
    content = ChatMessageContent(
        role="developer", name="ops", items=[TextContent(text="Hi"), *images], metadata={"a": 1}
    )
    await clerk().run(Message.from_json(Message.user("Before", native(content), "After").to_json()))
    before, passed, after = service.histories[0]
    assert (before.content, after.content) == ("Before", "After")
    assert (passed.to_dict(), passed.metadata, list(map(type, passed.items))) == (
        content.to_dict(),
        {"a": 1},
        list(map(type, content.items)),
    )


async def test_16_a_reply_keeps_every_item(service):
    service.replies.append(
        [TextContent(text="One"), ImageContent(data_uri="data:image/png;base64,YWJj"), TextContent(text="Two")]
    )
    assert (await clerk().run("Draw")).parts == (Text("One"), Image(data=b"abc", media_type="image/png"), Text("Two"))


async def test_the_model_names_one_of_the_kernels_services(service):
    assert await clerk().connector.models() == ["scripted"]
    with pytest.raises(BackendError, match="There is: scripted"):
        await clerk(model="other").run("Hi")


async def test_a_new_kernel_need_not_stream(model):
    message = {"role": "assistant", "content": "Yes.", "reasoning_content": "hm"}
    model.will(
        Raw(
            200,
            [
                json.dumps(
                    {"model": "large-1", "choices": [{"index": 0, "message": message, "finish_reason": "length"}]}
                )
            ],
        )
    )
    reply = await Agent(connector=SemanticKernel(base_url=model.url, stream=False), model="large").run("Hi")
    assert ([part.text for part in reply.parts], reply.metadata) == (
        ["hm", "Yes."],
        {"finish": "length", "model": "large-1"},
    )
    assert not model.calls[0].body["stream"]


async def test_mcp_says_what_it_lacks_here():
    with pytest.raises(ServerError, match="pip install -U mcp"):
        await Http(url="http://127.0.0.1:1/mcp").list_tools()


def test_the_kernel_in_the_docs_is_picked_in_admin_and_answers(new_site, model, tmp_path):
    docs = (PROJECT / "docs/backends.md").read_text()
    (module,) = re.findall(r"```python\n(.*?)```", docs, re.DOTALL)
    (tmp_path / "parley_shop.py").write_text(module.replace("http://127.0.0.1:11434/v1", model.url))
    (about := tmp_path / "parley_shop-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: parley-shop\nVersion: 1")
    (about / "entry_points.txt").write_text("[parley.kernels]\nshop = parley_shop:kernel")
    new_site.env["PYTHONPATH"] = str(tmp_path)
    backend = '[backends.k]\nconnector = "semantic-kernel"\nkernel = "shop"\n'
    new_site.apply(backend + '[agents.helper]\nbackend = "k"\nmodel = "llama3.2"')
    admin = new_site.start().person(admin=True)
    assert '<option value="shop">' in admin.request("GET", "/admin/catalog/backend/add/").text
    model.will(calling("shop-price", {"item": "tea"}))
    with (client := Client(admin)).socket:
        client.send("Tea?")
        assert client.until_the_end()["status"] == "complete"
    assert (model.calls[0].tools, model.calls[1].results) == (["shop-price"], ["3"])


async def test_any_effort_is_sent_and_a_refusal_is_said(model):
    model.will({"refusal": "I must decline."})
    agent = Agent(connector=SemanticKernel(base_url=model.url), model="m", options=Options(reasoning_effort="none"))
    assert ((await agent.run("Hi")).text, model.calls[0].body["reasoning_effort"]) == ("I must decline.", "none")
