package sdkagent

import (
	"context"
	"iter"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// polledHandler keeps the end of a task from a caller who asks to poll for it.
type polledHandler struct{ a2asrv.RequestHandler }

func wantsPolling(request *a2a.SendMessageRequest) bool {
	return request.Message != nil && strings.HasPrefix(describe(request.Message.Parts), "poll:")
}

func (h polledHandler) SendMessage(
	ctx context.Context, request *a2a.SendMessageRequest,
) (a2a.SendMessageResult, error) {
	result, err := h.RequestHandler.SendMessage(ctx, request)
	if task, ok := result.(*a2a.Task); ok && wantsPolling(request) {
		working := *task
		working.Status.State = a2a.TaskStateWorking
		return &working, err
	}
	return result, err
}

func (h polledHandler) SendStreamingMessage(
	ctx context.Context, request *a2a.SendMessageRequest,
) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		for event, err := range h.RequestHandler.SendStreamingMessage(ctx, request) {
			update, ok := event.(*a2a.TaskStatusUpdateEvent)
			if (ok && update.Status.State.Terminal() && wantsPolling(request)) || !yield(event, err) {
				return
			}
		}
	}
}
