package client

import (
	"context"
	"encoding/binary"
	"net/http"
	"strings"
	"testing"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/protobuf/proto"

	"suncly/internal/a2a"
	"suncly/internal/base/limits"
)

// framed is a direct answer as gRPC carries it.
func framed(t *testing.T, text string) string {
	parts := []*a2apb.Part{{Content: &a2apb.Part_Text{Text: text}}}
	said := &a2apb.Message{MessageId: "m", Role: a2apb.Role_ROLE_AGENT, Parts: parts}
	encoded, err := proto.Marshal(&a2apb.SendMessageResponse{Payload: &a2apb.SendMessageResponse_Message{Message: said}})
	if err != nil {
		t.Fatal(err)
	}
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(encoded)))) + string(encoded)
}

func TestGRPCFraming(t *testing.T) {
	small, large := framed(t, "hi"), framed(t, strings.Repeat("x", 300_000))
	for name, c := range map[string]struct {
		want a2a.Ending
		body string
	}{
		"small":              {a2a.Answered, small},
		"large":              {a2a.Answered, large},
		"no message":         {a2a.Malformed, ""},
		"two messages":       {a2a.Malformed, large + small},
		"compressed":         {a2a.Malformed, "\x01" + large[1:]},
		"not protobuf":       {a2a.Malformed, large[:grpcPrefixBytes] + "\xff\xff" + large[grpcPrefixBytes+2:]},
		"content not UTF-8":  {a2a.Malformed, large[:len(large)-1] + "\xff"},
		"cut in the prefix":  {a2a.Dropped, small[:2]},
		"cut in the message": {a2a.Dropped, large[:200_000]},
		"past the limit":     {a2a.OverLimit, "\x00\xff\xff\xff\xff"},
		// JSON spells each of these characters with six.
		"past the limit as JSON": {a2a.OverLimit, framed(t, strings.Repeat("\x01", limits.TryBytes/6))},
	} {
		agent := unstarted(t, func(w http.ResponseWriter, _ received) {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
			write(w, c.body)
		})
		agent.EnableHTTP2 = true
		agent.StartTLS()
		withAndWithoutRoom(t, name, func(ctx context.Context, t *testing.T) {
			spec := specFor(agent.URL)
			spec.Target.Binding = a2a.GRPC
			expectWithin(ctx, t, newClient(t, Options{RootCAs: rootsOf(agent)}), spec, Auth{}, c.want)
		})
	}
}
