"""The model loop of the agents that use an A2A SDK and no framework."""

import base64
import json
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from openai import AsyncOpenAI

from parcels import INSTRUCTION, MODEL, locate

# A test with a real model gives the agent skills, facts to answer from, and the model's settings.
SETUP = json.loads(os.environ.get("LAB_SETUP", "{}"))
CARD = json.loads(Path("card.json").read_text()) | SETUP.get("card", {})
PROMPT = SETUP.get("instruction", INSTRUCTION)
REQUEST = {"model": MODEL} | SETUP.get("request", {})
TOOLS = json.loads(Path("tools.json").read_text())

client = AsyncOpenAI()
conversations = defaultdict(lambda: [{"role": "system", "content": PROMPT}])


@dataclass
class Reply:
    text: str = ""
    needs_input: bool = False
    receipt: bytes | None = None

    def words(self) -> list[str]:
        first, *rest = self.text.split(" ")
        return [first, *(" " + word for word in rest)]


def text(value: str) -> dict:
    return {"type": "text", "text": value}


def file(media_type: str, encoded: str) -> dict:
    if media_type.startswith("text/"):
        return text(base64.b64decode(encoded).decode(errors="replace"))
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{encoded}"}}


async def answer(context_id: str, content: list[dict], on_tool) -> Reply:
    messages = conversations[context_id]
    messages.append({"role": "user", "content": content})
    reply = Reply()
    while True:
        # Each conversation has a seed of its own, which is the same whenever a test is run again.
        seed = len(conversations)
        completion = await client.chat.completions.create(messages=messages, tools=TOOLS, seed=seed, **REQUEST)
        message = completion.choices[0].message
        if not message.tool_calls:
            reply.text = message.content or ""
            break
        call = message.tool_calls[0]
        arguments = json.loads(call.function.arguments)
        if call.function.name == "ask_user":
            reply.text, reply.needs_input = arguments["question"], True
            break
        result = locate(**arguments)
        await on_tool(f"Called {call.function.name}: {result}")
        if call.function.name == "send_receipt":
            reply.receipt = f"parcel,city\n{result['parcel']},{result['city']}\n".encode()
        messages += [message, {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}]
    messages.append({"role": "assistant", "content": reply.text})
    return reply
