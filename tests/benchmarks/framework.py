"""`make bench-framework`: the CPU that Parley's framework and agent-framework-core take around a model that takes none.

Each has three pass-through middlewares and its tool loop, and runs in a process of its own. A streamed run reads every
update and ends with the whole reply.
"""

import asyncio
import json
import statistics
import subprocess
import sys
import time

ROUNDS = 5
SHORT, LONG = 1, 1001
WORD = "word "


def parley(level, length):
    from agents import Agent, Message, Text, fold

    async def model(request):
        for _ in range(length):
            yield Text(WORD)

    async def through(request, call_next):
        async for update in call_next(request):
            yield update

    agent = Agent(
        connector=model, model="m", **{{"agent": "middleware", "chat": "chat_middleware"}[level]: [through] * 3}
    )

    async def run():
        return fold(Message("assistant"), [update async for update in agent.stream("Hi")]).text

    return run


def agent_framework(level, length):
    import agent_framework as af

    class Model(af.FunctionInvocationLayer, af.ChatMiddlewareLayer, af.BaseChatClient):
        def _inner_get_response(self, *, messages, stream, options, **kwargs):
            async def updates():
                for _ in range(length):
                    yield af.ChatResponseUpdate(role="assistant", contents=[af.Content.from_text(WORD)])

            return self._build_response_stream(updates())

    def through():
        async def layer(context, call_next):
            await call_next()

        return {"agent": af.agent_middleware, "chat": af.chat_middleware}[level](layer)

    agent = af.Agent(client=Model(), middleware=[through() for _ in range(3)])

    async def run():
        stream = agent.run("Hi", stream=True)
        async for _ in stream:
            pass
        return (await stream.get_final_response()).text

    return run


async def microseconds(build, level, length):
    run = build(level, length)
    for _ in range(5):
        assert await run() == WORD * length
    count, began = 0, time.process_time()
    while (spent := time.process_time() - began) < 1:
        for _ in range(10):
            await run()
        count += 10
    return spent / count * 1e6


async def measure(build):
    figures = {}
    for level in ("agent", "chat"):
        short, long = [await microseconds(build, level, length) for length in (SHORT, LONG)]
        figures[f"Three {level} middlewares: CPU per streamed run, µs"] = short
        figures[f"Three {level} middlewares: CPU per update, µs"] = (long - short) / (LONG - SHORT)
    return figures


def compare(peer_python):
    sides = {"parley": sys.executable, "agent_framework": peer_python}
    rounds = [
        [json.loads(subprocess.check_output([python, "-P", __file__, side])) for side, python in sides.items()]
        for _ in range(ROUNDS)
    ]
    print("| | Parley | Agent Framework | Ratio |\n|---|--:|--:|--:|")
    for label in rounds[0][0]:
        ours, theirs = (statistics.median(sides[index][label] for sides in rounds) for index in (0, 1))
        print(f"| {label} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    if build := {"parley": parley, "agent_framework": agent_framework}.get(sys.argv[1]):
        print(json.dumps(asyncio.run(measure(build))))
    else:
        compare(sys.argv[1])
