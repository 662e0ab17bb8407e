package queue

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go/jetstream"

	"suncly/internal/evidence"
	"suncly/internal/expect"
	"suncly/internal/fault"
	"suncly/internal/limits"
)

// golden checks both directions, and that a key from a later release is skipped.
func golden[T any](t *testing.T, value T, body string) {
	t.Helper()
	text := `{"suncly_message":1,"body":` + body + `}`
	expect.Equal(t, "written", string(expect.Must(encode(value))), text)
	expect.Equal(t, "read", expect.Must(decode[T]([]byte(text))), value)
	expect.Equal(t, "read with a new key", expect.Must(decode[T]([]byte(strings.Replace(text, `"body":{`, `"body":{"later":[1],`, 1)))), value)
}

// Processes of different releases share these. A change that is not a new key needs a new format number.
func TestMessagesKeepTheirReleasedForm(t *testing.T) {
	run := RunRef{"att", 7}
	ticket := Ticket{run, "TOKEN"}
	golden(t, Job{run, jsontext.Value(`{"turns":[]}`)}, `{"attestation":"att","ordinal":7,"spec":{"turns":[]}}`)
	golden(t, Result{Ticket: ticket, Number: 2, RetryAfterMS: 30, Try: &evidence.Try{Number: 2, Unanswered: "busy", Redaction: evidence.Redaction{Rules: []string{"jwt"}}}},
		`{"attestation":"att","ordinal":7,"token":"TOKEN","number":2,"retry_after_ms":30,"try":{"number":2,"unanswered":"busy","redaction":{"rules":["jwt"]}}}`)
	golden(t, Result{Ticket: ticket, Number: 1, Chunks: &Chunks{3, "sha256:ab"}},
		`{"attestation":"att","ordinal":7,"token":"TOKEN","number":1,"chunks":{"count":3,"digest":"sha256:ab"}}`)
	golden(t, Sync{
		Worker: Worker{ID: "r", Role: RoleRunner, Host: "h", Version: "1", Pool: "p", Slots: 8, Busy: 2, Draining: true, Leaving: true},
		Asks:   []Ticket{ticket}, Finished: []Finished{{Token: "A", CallMicros: 5}, {Token: "B", Lost: true, Withheld: true}}, Held: []string{"C"},
	}, `{"worker":{"id":"r","role":"runner","host":"h","version":"1","pool":"p","slots":8,"busy":2,"draining":true,"leaving":true},`+
		`"asks":[{"attestation":"att","ordinal":7,"token":"TOKEN"}],"finished":[{"token":"A","call_us":5},{"token":"B","lost":true,"withheld":true}],"held":["C"]}`)
	golden(t, SyncReply{Grants: []Grant{{}, {Number: 1, DelayMS: 20, Agent: "g", Concurrency: 4}}, Revoked: []string{"A"}, Abandoned: []string{"B"}, Halted: []string{"att"}},
		`{"grants":[{},{"number":1,"delay_ms":20,"agent":"g","concurrency":4}],"revoked":["A"],"abandoned":["B"],"halted":["att"]}`)
	golden(t, JudgeReport{
		Worker: Worker{ID: "j", Role: RoleJudge, Model: &evidence.ModelPin{ID: "m", RubricHash: "r"}, Leads: true},
		Judged: []Judged{{RunRef: run, Number: 1, Verdict: evidence.Pass}, {RunRef: run, Number: 2, RetryAfterMS: 9}},
	}, `{"worker":{"id":"j","role":"judge","host":"","version":"","slots":0,"busy":0,"model":{"id":"m","rubric_hash":"r"},"leads":true},`+
		`"judged":[{"attestation":"att","ordinal":7,"number":1,"verdict":"pass"},{"attestation":"att","ordinal":7,"number":2,"retry_after_ms":9}]}`)
	golden(t, answer[string]{Value: "v"}, `{"value":"v"}`)
	golden(t, answer[string]{Fault: &fault.Error{Code: "c", Message: "m", Hint: "h"}, Exit: fault.ExitRefused}, `{"fault":{"code":"c","message":"m","hint":"h"},"exit":3}`)

	expect.Equal(t, "subjects", []string{jobSubject("p", run), resultSubject("p", Layer1, run, 2), chunkSubject("p", ticket, "0")},
		[]string{"suncly.jobs.p.att.7", "suncly.results.p.new.att.7.2", "suncly.results.p.chunk.att.TOKEN.0"})
}

func TestAnUnknownVersionIsNamedWhateverItsShape(t *testing.T) {
	for _, text := range []string{`{"suncly_message":2,"body":{}}`, `{"suncly_message":2,"body":"another shape"}`} {
		if err := expect.ErrorOf(decode[Sync]([]byte(text))); !errors.Is(err, ErrMalformed) || !strings.Contains(err.Error(), "version 2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestTheFullestSyncFitsOneMessage(t *testing.T) {
	token := rand.Text()
	fullest := expect.Must(encode(Sync{
		Worker: NewWorker(RoleRunner), Held: slices.Repeat([]string{token}, MaxSlots),
		Asks:     slices.Repeat([]Ticket{{RunRef{strings.Repeat("a", 36), limits.PlannedRuns}, token}}, SyncBatch),
		Finished: slices.Repeat([]Finished{{token, true, true, limits.Timeout.Microseconds()}}, SyncBatch),
	}))
	if len(fullest) > pieceBytes {
		t.Errorf("%d bytes", len(fullest))
	}
}

func TestPoolNames(t *testing.T) {
	for _, name := range []string{"default", "0", "eu-west_1", strings.Repeat("a", 48)} {
		expect.OK(t, CheckPool(name))
	}
	for _, name := range []string{"", "a.b", "*", ">", "a b", "A", "../a", "-a", "a\n", strings.Repeat("a", 49)} {
		expect.Refused(t, CheckPool(name), "usage")
	}
}

// received is as much of a message as decoding looks at.
type received struct {
	jetstream.Msg
	subject string
	data    []byte
}

func (r received) Subject() string { return r.subject }
func (r received) Data() []byte    { return r.data }

func FuzzDecode(f *testing.F) {
	run := RunRef{"x", 0}
	f.Add(expect.Must(encode(resultOf("x", 0, 1, "text"))))
	f.Add(expect.Must(encode(Result{Ticket: Ticket{run, "T"}, Number: 1, Chunks: &Chunks{Count: 2}})))
	f.Add(expect.Must(encode(jobOf("x", 0))))
	f.Add(expect.Must(encode(Sync{Asks: []Ticket{{run, "T"}}, Held: []string{"T"}})))
	f.Fuzz(func(t *testing.T, data []byte) {
		result, resultErr := (&Delivery{Pool: pool, message: received{subject: resultSubject(pool, Layer1, run, 1), data: data}}).Result(Layer1)
		if resultErr == nil && (result.RunRef != run || !result.Valid() || result.Bytes() < 0 || result.Bytes() > limits.TranscriptBytes) {
			t.Errorf("accepted %+v", result)
		}
		ref, spec, jobErr := (&Delivery{Pool: pool, message: received{subject: jobSubject(pool, run), data: data}}).Job()
		if jobErr == nil && (ref != run || len(spec.Turns) == 0) {
			t.Errorf("accepted %+v, %+v", ref, spec)
		}
		for _, err := range []error{resultErr, jobErr, expect.ErrorOf(decode[Sync](data)), expect.ErrorOf(decode[SyncReply](data)), expect.ErrorOf(decode[JudgeReport](data))} {
			if err != nil {
				malformed(t, err)
			}
		}
	})
}
