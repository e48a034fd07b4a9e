from agents import Agent
from agents.connectors.ollama import Ollama
from agents.middleware.fallback import Fallback
from tests.model_service import calling, error


async def test_the_backends_window_limits_tool_results_unless_the_agent_has_its_own(model):
    def read() -> str:
        return "word " * 10_000

    model.will(calling("read"))
    await Agent(connector=Ollama(base_url=model.origin), model="m", tools=[read]).run("Go")
    await Agent(connector=Ollama(base_url=model.origin), model="m", context_tokens=2000).run("Go")
    assert [call.body["options"]["num_ctx"] for call in model.calls] == [16_384, 16_384, 2000]
    assert len(model.calls[1].results[0]) < 13_000


async def test_as_a_fallback_it_keeps_its_own_window(new_agent, model):
    model.will(error(401, "No"))
    await new_agent(context_tokens=1_000_000, chat_middleware=[Fallback(Ollama(base_url=model.origin), "m")]).run("Go")
    assert model.calls[1].body["options"]["num_ctx"] == 16_384
