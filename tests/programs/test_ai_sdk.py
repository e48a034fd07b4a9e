import base64
import json
import subprocess
from pathlib import Path

from tests.chatapp.pictures.card import card, saved
from tests.model_service import calling
from tests.site import PROJECT


def test_another_client_streams_runs_its_tool_and_gets_structured_output_and_errors(site, model):
    model.will(calling("weather", {"city": "Oslo"}))
    model.will("It is", " sunny.")
    model.will('{"dots": 3}')
    command = [
        "node",
        "--input-type=module",
        "-",
        f"{site.url}/v1",
        site.person().new_key(),
        base64.b64encode(saved(card(), "PNG")),
    ]
    script = Path(__file__).with_name("ai_sdk.mjs").read_text()
    done = subprocess.run(command, input=script, cwd=PROJECT / ".tools/ai-sdk", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    status, message = (result := json.loads(done.stdout.splitlines()[-1])).pop("error")
    assert result == {"text": "It is sunny.", "tokens": 36, "output": {"dots": 3}}
    assert (status, "does not exist" in message, model.calls[1].results) == (404, True, ["Sun in Oslo"])
    assert "image" in dict(model.calls[2].heard)
