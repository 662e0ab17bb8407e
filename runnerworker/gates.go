package runnerworker

import (
	"sync"
	"sync/atomic"
)

// gates keeps each agent's concurrency, in order of arrival, when this runner holds more grants than it may use at once.
type gates struct {
	mu      sync.Mutex
	byAgent map[string]*gate
	// inLine counts the tries that wait, over all agents.
	inLine atomic.Int64
}

type gate struct {
	limit, inside int
	line          []chan struct{}
}

// enter joins the agent's line. Once the channel is closed the caller is inside, and must leave.
func (g *gates) enter(agent string, limit int) <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byAgent == nil {
		g.byAgent = map[string]*gate{}
	}
	if g.byAgent[agent] == nil {
		g.byAgent[agent] = &gate{}
	}
	own, turn := g.byAgent[agent], make(chan struct{})
	own.limit, own.line = max(limit, 1), append(own.line, turn)
	g.inLine.Add(1)
	g.admit(own)
	return turn
}

func (g *gates) leave(agent string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	own := g.byAgent[agent]
	own.inside--
	if g.admit(own); own.inside == 0 {
		delete(g.byAgent, agent)
	}
}

func (g *gates) admit(own *gate) {
	for ; own.inside < own.limit && len(own.line) > 0; own.inside++ {
		close(own.line[0])
		own.line = own.line[1:]
		g.inLine.Add(-1)
	}
}
