"""A kernel's functions as our tools, and our tools as functions that its service can offer a model."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from semantic_kernel import Kernel
from semantic_kernel.connectors.ai import FunctionChoiceBehavior
from semantic_kernel.connectors.ai.function_call_choice_configuration import FunctionCallChoiceConfiguration
from semantic_kernel.connectors.ai.function_calling_utils import kernel_function_metadata_to_function_call_format
from semantic_kernel.contents import ChatHistory, FunctionCallContent, FunctionResultContent
from semantic_kernel.filters import FunctionInvocationContext
from semantic_kernel.functions import KernelFunctionMetadata, KernelParameterMetadata

from agents.connectors.semantic_kernel import thread
from agents.connectors.semantic_kernel.services import registered
from agents.pipeline import Request
from agents.tool import Tool, accepted_name


async def tools_of(name: str) -> list[Tool]:
    kernel = await registered(name)
    return [
        Tool(
            name=accepted_name(function.fully_qualified_name),
            description=function.description or "",
            schema=kernel_function_metadata_to_function_call_format(function)["function"]["parameters"],
            run=partial(_run, kernel, function.fully_qualified_name),
        )
        for function in kernel.get_full_list_of_function_metadata()
    ]


def offering(tools: Sequence[Tool]) -> FunctionChoiceBehavior:
    """The service lists these, and leaves the calls to us."""
    functions = [_metadata(tool) for tool in tools]

    class Offer(FunctionChoiceBehavior):
        def get_config(self, kernel: Kernel) -> FunctionCallChoiceConfiguration:
            return FunctionCallChoiceConfiguration(available_functions=functions)

    return Offer.Auto(auto_invoke=False)


async def _run(kernel: Kernel, name: str, arguments: dict[str, Any], request: Request) -> object:
    return await thread.run(_invoke(kernel, name, arguments))


async def _invoke(kernel: Kernel, name: str, arguments: dict[str, Any]) -> object:
    """As the kernel does for a model, through all its filters. It would give the model an exception's message."""
    outcomes: list[Exception | None] = []

    async def watch(context: FunctionInvocationContext, next: Any) -> None:  # It is given by this name.
        try:
            await next(context)
        except Exception as error:
            outcomes.append(error)
            raise
        outcomes.append(None)

    watched = kernel.model_copy(update={"function_invocation_filters": list(kernel.function_invocation_filters)})
    watched.function_invocation_filters.insert(0, (id(watch), watch))
    history = ChatHistory()
    await watched.invoke_function_call(FunctionCallContent(id="call", name=name, arguments=arguments), history)
    if outcomes and (error := outcomes[-1]):
        raise error
    (item,) = history.messages[-1].items
    assert isinstance(item, FunctionResultContent)
    return str(item.result)


def _metadata(tool: Tool) -> KernelFunctionMetadata:
    schema = _inlined(tool.schema, tool.schema.get("$defs", {}))
    parameters = [
        KernelParameterMetadata.model_construct(
            name=name, schema_data=about, is_required=name in schema.get("required", ())
        )
        for name, about in schema.get("properties", {}).items()
    ]
    # Unchecked, since Semantic Kernel allows fewer names than the services do.
    return KernelFunctionMetadata.model_construct(name=tool.name, description=tool.description, parameters=parameters)


def _inlined(node: Any, definitions: dict[str, Any]) -> Any:
    """Semantic Kernel passes on only a schema's properties, so nothing would be left for a `$ref` to point at."""
    if isinstance(node, list):
        return [_inlined(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if isinstance(reference := node.get("$ref"), str):
        name = reference.rpartition("/")[2]
        rest = {key: value for key, value in node.items() if key != "$ref"}
        # A type that holds itself is spelt out once.
        return _inlined(definitions.get(name, {}), {**definitions, name: {"type": "object"}}) | rest
    return {key: _inlined(value, definitions) for key, value in node.items() if key != "$defs"}
