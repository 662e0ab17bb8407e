// Package sdkagent serves one agent on the official A2A Go SDK, so that tests meet a server that Suncly did not write.
// Only tests may import it.
package sdkagent

import (
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	a2agrpc "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"google.golang.org/grpc"
)

// Interface is one way to reach the agent, as its card spells it. A gRPC URL is host:port, without TLS.
type Interface struct{ URL, Binding, Version string }

// Agent is a running agent.
type Agent struct {
	CardURL string
	// Interfaces are in the card's order: 1.0 over JSONRPC, HTTP+JSON and GRPC, then 0.3 over JSONRPC and HTTP+JSON.
	Interfaces []Interface
}

// Start serves the agent on loopback until the test ends.
//
// It answers "You said: " and the input, as an artifact in appended chunks. Input that starts with "ask:" makes it
// ask for more first, and answer the next message of that task. With "poll:", only a poll shows the task's end.
func Start(t testing.TB) *Agent {
	t.Helper()
	quiet := a2asrv.WithLogger(slog.New(slog.DiscardHandler))
	handler := polledHandler{a2asrv.NewHandler(a2asrv.AgentExecutorFunc(execute), quiet)}

	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	agent := &Agent{CardURL: server.URL + a2asrv.WellKnownAgentCardPath, Interfaces: []Interface{
		{server.URL + "/jsonrpc", "JSONRPC", "1.0"},
		{server.URL + "/rest", "HTTP+JSON", "1.0"},
		{serveGRPC(t, handler), "GRPC", "1.0"},
		{server.URL + "/v0/jsonrpc", "JSONRPC", "0.3"},
		{server.URL + "/v0/rest", "HTTP+JSON", "0.3"},
	}}
	mux.Handle("/jsonrpc", a2asrv.NewJSONRPCHandler(handler))
	mux.Handle("/rest/", http.StripPrefix("/rest", a2asrv.NewRESTHandler(handler)))
	mux.Handle("/v0/jsonrpc", a2av0.NewJSONRPCHandler(handler))
	mux.Handle("/v0/rest/", http.StripPrefix("/v0/rest", a2av0.NewRESTHandler(handler)))
	mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(agent.card()))
	return agent
}

func serveGRPC(t testing.TB, handler a2asrv.RequestHandler) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("listen for gRPC: %v", err)
	}
	server := grpc.NewServer()
	a2agrpc.NewHandler(handler).RegisterWith(server)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func (a *Agent) card() *a2a.AgentCard {
	card := &a2a.AgentCard{
		Name: "SDK Agent", Description: "Repeats what it is told.", Version: "1.0.0",
		Capabilities:      a2a.AgentCapabilities{Streaming: true},
		DefaultInputModes: []string{"text/plain"}, DefaultOutputModes: []string{"text/plain"},
		Skills: []a2a.AgentSkill{
			{
				ID: "repeat", Name: "Repeat", Description: "Repeats a sentence.", Tags: []string{"echo"},
				Examples: []string{"The tide is high"},
			},
			{
				ID: "greet", Name: "Greet", Description: "Returns a greeting.", Tags: []string{"echo"},
				Examples: []string{"Good morning"},
			},
		},
	}
	for _, served := range a.Interfaces {
		card.SupportedInterfaces = append(card.SupportedInterfaces, &a2a.AgentInterface{
			URL: served.URL, ProtocolBinding: a2a.TransportProtocol(served.Binding),
			ProtocolVersion: a2a.ProtocolVersion(served.Version),
		})
	}
	return card
}
