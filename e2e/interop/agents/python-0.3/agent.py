import base64

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AFastAPIApplication, A2ARESTFastAPIApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, AgentInterface, FilePart, FileWithBytes, Part, TaskState, TextPart
from a2a.utils import new_task

import assistant
from parcels import HOST, PORT, URL


def to_content(part):
    if isinstance(part.root, FilePart):
        return assistant.file(part.root.file.mime_type, part.root.file.bytes)
    return assistant.text(part.root.text)


def text_parts(text):
    return [Part(root=TextPart(text=text))]


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        task = context.current_task
        if not task:
            task = new_task(context.message)
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()

        async def report(progress):
            await updater.update_status(TaskState.working, updater.new_agent_message(text_parts(progress)))

        reply = await assistant.answer(task.context_id, [to_content(p) for p in context.message.parts], report)
        if reply.needs_input:
            await updater.requires_input(updater.new_agent_message(text_parts(reply.text)), final=True)
            return
        for i, word in enumerate(reply.words()):
            await updater.add_artifact(text_parts(word), artifact_id="answer", append=i > 0)
        if reply.receipt:
            encoded = base64.b64encode(reply.receipt).decode()
            file = FileWithBytes(bytes=encoded, mime_type="text/csv", name="receipt.csv")
            await updater.add_artifact([Part(root=FilePart(file=file))])
        await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


card = AgentCard(
    **assistant.CARD,
    url=f"{URL}/",
    additional_interfaces=[AgentInterface(url=f"{URL}/rest", transport="HTTP+JSON")],
)
handler = DefaultRequestHandler(Executor(), InMemoryTaskStore())
app = A2AFastAPIApplication(card, handler).build()
app.mount("/rest", A2ARESTFastAPIApplication(card, handler).build())
uvicorn.run(app, host=HOST, port=PORT)
