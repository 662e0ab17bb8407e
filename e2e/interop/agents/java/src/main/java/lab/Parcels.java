package lab;

import io.a2a.server.PublicAgentCard;
import io.a2a.server.agentexecution.AgentExecutor;
import io.a2a.server.agentexecution.RequestContext;
import io.a2a.server.events.EventQueue;
import io.a2a.server.tasks.TaskUpdater;
import io.a2a.spec.AgentCapabilities;
import io.a2a.spec.AgentCard;
import io.a2a.spec.AgentInterface;
import io.a2a.spec.AgentSkill;
import io.a2a.spec.FilePart;
import io.a2a.spec.FileWithBytes;
import io.a2a.spec.Part;
import io.a2a.spec.TextPart;
import io.vertx.core.json.JsonObject;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.inject.Produces;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

@ApplicationScoped
public class Parcels implements AgentExecutor {
    private final Assistant assistant = new Assistant();

    @Produces
    @PublicAgentCard
    AgentCard card() {
        var url = "http://127.0.0.1:" + System.getenv("PORT");
        var skill = new AgentSkill.Builder()
                .id("locate")
                .name("Locate a parcel")
                .description("Finds the city that a parcel is in.")
                .tags(List.of("parcels"))
                .examples(List.of("Where is parcel 7?"))
                .build();
        return new AgentCard.Builder()
                .name("Parcels")
                .description("Tells customers where their parcels are.")
                .version("1.0.0")
                .protocolVersion("0.3.0")
                .url(url)
                .additionalInterfaces(List.of(new AgentInterface("JSONRPC", url), new AgentInterface("HTTP+JSON", url)))
                .capabilities(new AgentCapabilities.Builder().streaming(true).build())
                .defaultInputModes(List.of("text/plain", "image/png"))
                .defaultOutputModes(List.of("text/plain", "text/csv"))
                .skills(List.of(skill))
                .build();
    }

    @Override
    public void execute(RequestContext context, EventQueue queue) {
        var updater = new TaskUpdater(context, queue);
        if (context.getTask() == null) {
            updater.submit();
        }
        updater.startWork();
        // Events that pile up before the SDK has opened the stream can be lost.
        pause(500);
        var content = context.getMessage().getParts().stream().map(Parcels::toContent).toList();
        var reply = assistant.answer(context.getContextId(), content,
                progress -> updater.startWork(updater.newAgentMessage(textParts(progress), null)));
        if (reply.needsInput()) {
            pause(50);
            updater.requiresInput(updater.newAgentMessage(textParts(reply.text()), null), true);
            return;
        }
        var words = reply.text().split("(?= )");
        for (int i = 0; i < words.length; i++) {
            pause(50);
            updater.addArtifact(textParts(words[i]), "answer", null, null, i > 0, i == words.length - 1);
        }
        if (reply.receipt() != null) {
            pause(50);
            var encoded = Base64.getEncoder().encodeToString(reply.receipt());
            updater.addArtifact(List.of(new FilePart(new FileWithBytes("text/csv", "receipt.csv", encoded))));
        }
        pause(50);
        updater.complete();
    }

    @Override
    public void cancel(RequestContext context, EventQueue queue) {
        new TaskUpdater(context, queue).cancel();
    }

    /** The SDK's streams can lose or reorder events that follow each other at once. */
    private static void pause(long millis) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
    }

    private static List<Part<?>> textParts(String text) {
        return List.of(new TextPart(text));
    }

    private static JsonObject toContent(Part<?> part) {
        if (part instanceof FilePart filePart && filePart.getFile() instanceof FileWithBytes file) {
            return Assistant.image(file.mimeType(), file.bytes());
        }
        return Assistant.text(((TextPart) part).getText());
    }
}
