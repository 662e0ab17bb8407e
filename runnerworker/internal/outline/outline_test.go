package outline

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"suncly/internal/a2a"
	"suncly/internal/testkit/expect"
)

const (
	said = `{"messageId":"m","role":"ROLE_AGENT","parts":[{"text":"] \"} \\"}],"metadata":{"parts":[]}}`
	task = `{"task":{"id":"t \" [","contextId":"c","status":{"state":"TASK_STATE_WORKING","message":` + said + `},
	"artifacts": [{"artifactId":"a","parts":[{"data":{"a":[1,{}]}}]}],"history":[` + said + `],"metadata":{"a":1}}}`
	taskOutline = `{"task":{"id":"t \" [","contextId":"c","status":{"state":"TASK_STATE_WORKING","message":` +
		`{"messageId":"m","role":"ROLE_AGENT","parts":null,"metadata":null}},` +
		`"artifacts":null,"history":null,"metadata":null}}`
	update = `{"artifactUpdate":{"taskId":"t","append":true,"artifact":{"artifactId":"a","parts":[{"text":"a"}]}}}`
)

func encoded(text string) []byte {
	var message a2apb.StreamResponse
	if err := protojson.Unmarshal([]byte(text), &message); err != nil {
		panic(err)
	}
	return expect.Must(proto.Marshal(&message))
}

func outlineOfProto(whole []byte) ([]byte, error) {
	return Proto(bytes.NewReader(whole), len(whole), (&a2apb.StreamResponse{}).ProtoReflect().Descriptor())
}

func TestContentOfAnySizeIsLeftOut(t *testing.T) {
	large := strings.ReplaceAll(task, `"text":"`, `"text":"`+strings.Repeat(`line\n`, maxBytes))
	expect.Equal(t, "JSON", string(expect.Must(JSON(strings.NewReader(large)))), taskOutline)
	var got, want a2apb.StreamResponse
	expect.OK(t, proto.Unmarshal(expect.Must(outlineOfProto(encoded(large))), &got))
	expect.OK(t, protojson.Unmarshal([]byte(taskOutline), &want))
	if !proto.Equal(&got, &want) {
		t.Errorf("got %v", &got)
	}
}

func TestThereIsNoOutlineOfWhatIsLargeBesideItsContent(t *testing.T) {
	large := strings.Replace(task, `"c"`, `"`+strings.Repeat("c", maxBytes)+`"`, 1)
	for name, err := range map[string]error{
		"JSON":      expect.ErrorOf(JSON(strings.NewReader(large))),
		"proto":     expect.ErrorOf(outlineOfProto(encoded(large))),
		"cut proto": expect.ErrorOf(outlineOfProto(encoded(task)[:40])),
	} {
		expect.Equal(t, name, errors.Is(err, ErrNone), true)
	}
}

// course is what a runner takes from a reply while it follows a task.
type course struct {
	settled, lapsed bool
	taskID          string
	state           a2a.State
}

func courseOf(target a2a.Interface, call a2a.Call, text []byte) (course, a2a.Ending) {
	x, reader := a2a.Exchange{Call: call, RequestID: "r", Status: 200}, a2a.NewReader(target)
	if call == a2a.CallStream {
		x.Events = []a2a.Event{{Body: a2a.NewBody(text)}}
	} else {
		x.Reply = a2a.NewBody(text)
	}
	reader.End(&x)
	taken, outcome := course{settled: reader.Settled(), lapsed: reader.Lapsed()}, reader.Outcome(false)
	if outcome.Task != nil {
		taken.taskID, taken.state = outcome.Task.ID, outcome.Task.Status.State
	}
	return taken, outcome.Ending
}

// sameCourse lets an outline hide only a fault, which ends the turn once the whole is read.
func sameCourse(t *testing.T, target a2a.Interface, call a2a.Call, whole, short []byte) {
	want, ending := courseOf(target, call, whole)
	if got, _ := courseOf(target, call, short); got != want && (!want.settled || ending == a2a.Answered) {
		t.Fatalf("%+v, %s: the outline %s gives %+v, and the whole %+v", target, call, short, got, want)
	}
}

func FuzzJSONKeepsTheCourseOfATurn(f *testing.F) {
	old := `{"kind":"task","id":"t","status":{"state":"working"},"artifacts":[{"parts":[{"kind":"text","text":"a"}]}]}`
	oldREST := `{"message":{"messageId":"m","role":"ROLE_AGENT","content":[{"text":"a"}]}}`
	for _, seed := range []string{task, update, old, oldREST, `{"message":` + said + `}`} {
		f.Add([]byte(seed))
		f.Add([]byte(`{"jsonrpc":"2.0","id":"r","result":` + seed + `}`))
	}
	f.Add([]byte(`{"jsonrpc":"2.0","id":"r","error":{"code":-32603,"details":[{"metadata":{}}]}}`))
	f.Fuzz(func(t *testing.T, whole []byte) {
		short, err := JSON(bytes.NewReader(whole))
		if err != nil {
			t.Skip()
		}
		inPieces := expect.Must(JSON(iotest.OneByteReader(bytes.NewReader(whole))))
		expect.Equal(t, "byte by byte", string(inPieces), string(short))
		for _, binding := range []a2a.Binding{a2a.JSONRPC, a2a.REST} {
			for _, version := range []a2a.Version{a2a.V1, a2a.V03} {
				for _, call := range []a2a.Call{a2a.CallSend, a2a.CallStream, a2a.CallGet} {
					sameCourse(t, a2a.Interface{Binding: binding, Version: version}, call, whole, short)
				}
			}
		}
	})
}

func FuzzProtoKeepsTheCourseOfATurn(f *testing.F) {
	for _, seed := range []string{task, update, `{"message":` + said + `}`} {
		f.Add(encoded(seed))
	}
	asJSON := func(encoded []byte) []byte {
		var message a2apb.StreamResponse
		if proto.Unmarshal(encoded, &message) != nil {
			return nil
		}
		text, _ := protojson.Marshal(&message)
		return text
	}
	f.Fuzz(func(t *testing.T, whole []byte) {
		if short, err := outlineOfProto(whole); !errors.Is(err, ErrNone) {
			expect.OK(t, err)
			sameCourse(t, a2a.Interface{Binding: a2a.GRPC, Version: a2a.V1}, a2a.CallStream, asJSON(whole), asJSON(short))
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	large := []byte(strings.Replace(task, `"text":"`, `"text":"`+strings.Repeat("The parcel left. ", 1<<19), 1))
	b.SetBytes(int64(len(large)))
	for b.Loop() {
		expect.Must(JSON(bytes.NewReader(large)))
	}
}
