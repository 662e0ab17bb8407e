package client

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"suncly/internal/a2a"
	"suncly/internal/queue/message"
	"suncly/internal/testkit/sdkagent"
)

func TestOfficialSDKOnEveryInterface(t *testing.T) {
	interfaces := sdkagent.Start(t).Interfaces
	interfaces = append(interfaces, sdkagent.Interface{URL: interfaces[3].URL, Binding: "JSONRPC", Version: "0.2"})
	client := newClient(t, Options{})
	rich := say("hi")
	rich.Parts = append(rich.Parts, a2a.Part{Data: []byte(`{"n":1}`)}, a2a.Part{Raw: "aGVsbG8=", Filename: "a.txt", MediaType: "text/plain"})
	for _, served := range interfaces {
		for _, streaming := range []bool{false, true} {
			name := fmt.Sprint(served.Binding, " ", served.Version, " streaming ", streaming)
			withAndWithoutRoom(t, name, func(ctx context.Context, t *testing.T) {
				spec := specFor("http://" + strings.TrimPrefix(served.URL, "http://"))
				spec.Target.Binding, spec.Target.Version, spec.Streaming = a2a.Binding(served.Binding), a2a.Version(served.Version), streaming
				spec.Turns = []message.Turn{say("ask: what?"), rich}
				try, last := expectWithin(ctx, t, client, spec, Auth{}, a2a.Answered)
				first := a2a.Read(spec.Target, try.Turns[0])
				if first.Task.Status.State != a2a.InputRequired || first.Task.ID != last.Task.ID || len(last.Findings) > 0 || (last.FirstEventMS > 0) != streaming {
					t.Fatalf("first %+v, last %+v", first, last)
				}
				if want := `You said: hi [data {"n":1}] [file a.txt text/plain 5 bytes]`; answerOf(last) != want {
					t.Errorf("answer %q", answerOf(last))
				}

				base, _ := admit(spec)
				polling := &turn{reader: a2a.NewReader(spec.Target), conversation: &conversation{
					spec: spec, base: base, room: 1 << 20, transport: client.lock(base, Auth{}, spec.Target.Binding == a2a.GRPC),
				}}
				polling.call(t.Context(), a2a.Request{Call: a2a.CallGet, TaskID: last.Task.ID}, pollTimeout)
				if got := polling.reader.Outcome(false); got.Ending != a2a.Answered || got.Task.ID != last.Task.ID {
					t.Errorf("poll gave %+v", got)
				}

				spec.Turns = []message.Turn{{Parts: rich.Parts, TaskID: "unknown"}}
				if _, got := expectWithin(ctx, t, client, spec, Auth{}, a2a.Errored); got.Error == nil || got.Error.Code != a2a.CodeTaskNotFound {
					t.Errorf("an unknown task gave %+v", got)
				}
			})
		}
	}
}

func TestGRPCTellsABusyServerFromACrash(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	busy := make(chan error, 1)
	busy <- status.Error(codes.Unavailable, "busy")
	var server *grpc.Server
	server = grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		select {
		case err := <-busy:
			return err
		default:
			go server.Stop()
			<-stream.Context().Done()
			<-t.Context().Done()
			return nil
		}
	}))
	go func() { _ = server.Serve(listener) }()
	spec := specFor("http://" + listener.Addr().String())
	spec.Target.Binding = a2a.GRPC
	client := newClient(t, Options{})
	expect(t, client, spec, Auth{}, a2a.Unreachable)
	expect(t, client, spec, Auth{}, a2a.Dropped)
}

func TestGRPCOverTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(grpc.NewServer())
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	spec := specFor(server.URL)
	spec.Target.Binding = a2a.GRPC
	// The server has no A2A service, and says so with a gRPC status.
	_, outcome := expect(t, newClient(t, Options{RootCAs: rootsOf(&agent{Server: server})}), spec, Auth{}, a2a.VersionMismatch)
	if !strings.Contains(outcome.Detail, "unknown service") {
		t.Errorf("detail %q", outcome.Detail)
	}
}
