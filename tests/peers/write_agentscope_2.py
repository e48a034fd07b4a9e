from agentscope import message as m

image = m.DataBlock(source=m.Base64Source(data="YWJj", media_type="image/png"), name="dot")
link = m.DataBlock(source=m.URLSource(url="https://example.com/a.png", media_type="image/png"))
reply = [
    m.ThinkingBlock(thinking="hm"),
    m.ToolCallBlock(id="c1", name="t", input='{"a":1}'),
    m.ToolResultBlock(id="c1", name="t", output=[m.TextBlock(text="no"), image], state="error"),
    m.HintBlock(hint="psst"),
]
messages = [
    m.Msg(name="ann", role="user", content=[m.TextBlock(text="hi"), link], metadata={"k": 1}),
    m.Msg(name="bob", role="assistant", content=reply),
]
print(f"[{','.join(message.model_dump_json() for message in messages)}]")
