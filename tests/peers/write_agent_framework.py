from agent_framework import Content, Message

question = [Content.from_text("hi"), Content.from_uri("https://example.com/a.png", media_type="image/png")]
reply = [Content.from_text_reasoning(text="hm"), Content.from_function_call("c1", "t", arguments={"a": 1})]
result = [Content.from_text("no"), Content.from_data(b"abc", "image/png")]
messages = [
    Message("user", question, author_name="ann", additional_properties={"k": 1}),
    Message("assistant", reply, author_name="bob"),
    Message("tool", [Content.from_function_result("c1", result=result, exception="no")]),
]
print(f"[{','.join(message.to_json() for message in messages)}]")
