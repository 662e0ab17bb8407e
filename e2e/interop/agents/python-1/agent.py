import asyncio
import base64
import os

import grpc
import uvicorn
from a2a.helpers import new_raw_part, new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, AgentInterface, TaskState, a2a_pb2_grpc
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette

import assistant
from parcels import HOST, PORT, URL

GRPC_ADDRESS = f"{HOST}:{os.environ['GRPC_PORT']}"


def to_content(part):
    if part.HasField("raw"):
        return assistant.file(part.media_type, base64.b64encode(part.raw).decode())
    return assistant.text(part.text)


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()

        async def report(progress):
            message = updater.new_agent_message([new_text_part(progress)])
            await updater.update_status(TaskState.TASK_STATE_WORKING, message)

        reply = await assistant.answer(context.context_id, [to_content(p) for p in context.message.parts], report)
        if reply.needs_input:
            await updater.requires_input(updater.new_agent_message([new_text_part(reply.text)]))
            return
        for i, word in enumerate(reply.words()):
            await updater.add_artifact([new_text_part(word)], artifact_id="answer", append=i > 0)
        if reply.receipt:
            await updater.add_artifact([new_raw_part(reply.receipt, "text/csv", "receipt.csv")])
        await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


async def main():
    card = ParseDict(assistant.CARD, AgentCard())
    card.supported_interfaces.extend([
        AgentInterface(url=f"{URL}/rpc", protocol_binding="JSONRPC", protocol_version="1.0"),
        AgentInterface(url=f"{URL}/rest", protocol_binding="HTTP+JSON", protocol_version="1.0"),
        AgentInterface(url=GRPC_ADDRESS, protocol_binding="GRPC", protocol_version="1.0"),
        AgentInterface(url=f"{URL}/rpc", protocol_binding="JSONRPC", protocol_version="0.3"),
        AgentInterface(url=f"{URL}/rest", protocol_binding="HTTP+JSON", protocol_version="0.3"),
    ])
    handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), card)

    grpc_server = grpc.aio.server()
    a2a_pb2_grpc.add_A2AServiceServicer_to_server(GrpcHandler(handler), grpc_server)
    grpc_server.add_insecure_port(GRPC_ADDRESS)
    await grpc_server.start()

    app = Starlette(routes=[
        *create_agent_card_routes(card),
        *create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True),
        *create_rest_routes(handler, path_prefix="/rest", enable_v0_3_compat=True),
    ])
    await uvicorn.Server(uvicorn.Config(app, host=HOST, port=PORT)).serve()


asyncio.run(main())
