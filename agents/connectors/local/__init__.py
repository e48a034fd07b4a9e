"""The built-in model. The server imports only this module, `job` and `process`.

The rest runs in a child process: `worker` takes a job, and `reply` follows it from the download to the last token.
`embedder` does the same for vectors.
"""

from contextlib import aclosing
from importlib.util import find_spec
from typing import Annotated

from msgspec import Meta

from agents import extras
from agents.components import Connector
from agents.connectors.local import process
from agents.connectors.local.job import Embedding, Job
from agents.pipeline import Request, Stream
from agents.registry import connectors
from agents.translation import translatable as _

TEXT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"

EXTRA = ("filelock", "huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")


@connectors.register("local")
class Local(Connector, frozen=True):
    """A tiny model that runs on this server and needs no key. It is downloaded from huggingface.co on first use.

    A model is named by its Hugging Face id, or by a folder that holds the same files.
    """

    notice = _("This is a tiny built-in model that runs on this server. It is often wrong.")
    takes_tools = False
    embeds = True

    vision_model: Annotated[
        str,
        Meta(
            description=_(
                "Answers a message with images, and the two messages after it. A Hugging Face id or a folder."
                " Leave it empty to send images to the agent's own model."
            )
        ),
    ] = VISION_MODEL

    @staticmethod
    def is_installed() -> bool:
        """Whether the `local` extra is there. It imports none of it."""
        return all(map(find_spec, EXTRA))

    async def models(self) -> list[str]:
        return [TEXT_MODEL, SMALLEST_MODEL]

    def embed(self, request: Request) -> Stream:
        return self(request)

    async def __call__(self, request: Request) -> Stream:
        if not self.is_installed():
            raise extras.missing("local")
        is_embedding = request.purpose == "embedding"
        job = Embedding.for_request(request) if is_embedding else Job.for_request(request, self.vision_model)
        if request.step:
            request.step.note_sent(job.shown())
        async with aclosing(process.run(job)) as updates:
            async for update in updates:
                yield update
