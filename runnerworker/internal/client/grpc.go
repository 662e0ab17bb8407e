package client

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	_ "google.golang.org/genproto/googleapis/rpc/errdetails" // names the details of a status
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"suncly/internal/a2a"
	"suncly/internal/base/canon"
	"suncly/internal/base/limits"
	"suncly/runnerworker/internal/outline"
	"suncly/runnerworker/internal/spool"
)

// gRPC travels on the same guarded transport as the other bindings. The gRPC library reports a refused connection,
// a crash and a busy server all as UNAVAILABLE, and only some of those may be tried again.

// grpcPrefixBytes precede each message: a compression flag and a length.
const grpcPrefixBytes = 5

func grpcTypes(call a2a.Call) (request, reply proto.Message) {
	switch call {
	case a2a.CallSend:
		return &a2apb.SendMessageRequest{}, &a2apb.SendMessageResponse{}
	case a2a.CallStream:
		return &a2apb.SendMessageRequest{}, &a2apb.StreamResponse{}
	case a2a.CallGet:
		return &a2apb.GetTaskRequest{}, &a2apb.Task{}
	}
	return &a2apb.CancelTaskRequest{}, &a2apb.Task{}
}

func grpcFrame(call a2a.Call, text []byte) ([]byte, error) {
	request, _ := grpcTypes(call)
	if err := protojson.Unmarshal(text, request); err != nil {
		return nil, err
	}
	prefix := binary.BigEndian.AppendUint32([]byte{0}, uint32(proto.Size(request)))
	return proto.MarshalOptions{}.MarshalAppend(prefix, request)
}

func (x *exchange) receiveGRPC(reply *http.Response, body *meteredReader) error {
	// The status is recorded decoded; in its headers' encodings it could hide a secret from the redactor.
	defer func() {
		delete(x.wire.Headers, "Grpc-Message")
		delete(x.wire.Headers, "Grpc-Status-Details-Bin")
	}()
	for {
		prefix := make([]byte, grpcPrefixBytes)
		_, err := io.ReadFull(body, prefix)
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			return err
		case x.payload.Len() > 0:
			x.wire.Reply = a2a.Body{Text: "more than one gRPC message"}
			return nil
		}
		if err := x.readGRPCMessage(prefix, body); err != nil {
			return err
		}
		if x.wire.Call == a2a.CallStream {
			if more, err := x.keepEvent(true); !more || err != nil {
				return err
			}
		}
	}
	maps.Copy(x.wire.Headers, flatten(reply.Trailer))
	code, err := strconv.Atoi(x.wire.Header("Grpc-Status"))
	if err != nil {
		return newFault(a2a.FaultDropped, "the reply ended without a gRPC status")
	}
	if code != 0 {
		status, err := grpcStatus(code, &x.wire)
		x.wire.Reply = a2a.NewBody(status)
		return cmp.Or(err, x.countHeaders(len(status)))
	}
	if x.payload.Len() == 0 {
		return nil
	}
	return x.keepReply()
}

// readGRPCMessage makes the prefix and its message the payload.
func (x *exchange) readGRPCMessage(prefix []byte, body *meteredReader) error {
	size := int64(binary.BigEndian.Uint32(prefix[1:]))
	if size > int64(body.left) {
		return body.excess
	}
	err := x.payload.Fill(io.MultiReader(bytes.NewReader(prefix), io.LimitReader(body, size)), grpcPrefixBytes+size)
	if err == nil && int64(x.payload.Len()) < grpcPrefixBytes+size {
		return io.ErrUnexpectedEOF
	}
	return err
}

var grpcEncoding = encoding{decodeGRPC, outlineGRPC}

func outlineGRPC(call a2a.Call, frame *spool.Buffer) ([]byte, error) {
	source, prefix := frame.Reader(), make([]byte, grpcPrefixBytes)
	if _, err := io.ReadFull(source, prefix); err != nil {
		return nil, err
	}
	_, message := grpcTypes(call)
	short, err := outline.Proto(source, frame.Len()-grpcPrefixBytes, message.ProtoReflect().Descriptor())
	return append(prefix, short...), err
}

// decodeGRPC returns a message as proto JSON, or a sentence in place of one that cannot be read.
func decodeGRPC(call a2a.Call, frame []byte) ([]byte, error) {
	if frame[0] != 0 {
		return []byte("a compressed gRPC message, though no compression was offered"), nil
	}
	_, message := grpcTypes(call)
	var text jsontext.Value
	err := proto.Unmarshal(frame[grpcPrefixBytes:], message)
	if err == nil {
		text, err = protojson.Marshal(message)
	}
	switch {
	case err == nil:
		// protojson varies its white space on purpose.
		return text, text.Compact()
	case strings.Contains(err.Error(), "recursion depth"):
		return nil, newFault(a2a.FaultLimit, "the reply nests deeper than the limit of %d levels", limits.Nesting)
	}
	return []byte("a gRPC message that is not a valid " + message.ProtoReflect().Descriptor().Name()), nil
}

// grpcStatus writes a status as HTTP+JSON would, with the details whose types are known.
func grpcStatus(code int, wire *a2a.Exchange) ([]byte, error) {
	var recorded struct {
		Error struct {
			Code    int              `json:"code"`
			Message string           `json:"message"`
			Details []jsontext.Value `json:"details,omitempty"`
		} `json:"error"`
	}
	escaped := wire.Header("Grpc-Message")
	message, _ := url.PathUnescape(escaped)
	recorded.Error.Code, recorded.Error.Message = code, cmp.Or(message, escaped)
	var status statuspb.Status
	encoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(wire.Header("Grpc-Status-Details-Bin"), "="))
	if err == nil && proto.Unmarshal(encoded, &status) == nil {
		for _, detail := range status.GetDetails() {
			if text, err := protojson.Marshal(detail); err == nil {
				recorded.Error.Details = append(recorded.Error.Details, text)
			}
		}
	}
	return json.Marshal(&recorded, canon.Lenient)
}
