package judgeworker

import (
	"suncly/internal/base/memory"
	"suncly/internal/queue"
)

// judgingFactor is how many times its own size a result takes while it is judged and stored.
const judgingFactor = 8

// stageMemory is a stage's part of the judge's budget. Each has its own, so that a slow model holds up no Layer 1 work.
type stageMemory struct {
	// messages bounds the results that are held, and chunks those that are joined from chunks.
	messages *queue.ByteLimit
	chunks   memory.Pool
}

// newStageMemory gives half of so many sixteenths of the budget to each kind of result.
func newStageMemory(budget memory.Budget, sixteenths int64) *stageMemory {
	bytes := budget.Share(sixteenths) / 2 / judgingFactor
	return &stageMemory{messages: queue.NewByteLimit(bytes), chunks: memory.NewPool(bytes)}
}
