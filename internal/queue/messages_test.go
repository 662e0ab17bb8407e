package queue

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go/jetstream"

	"suncly/internal/base/fault"
	"suncly/internal/base/limits"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"
	"suncly/internal/testkit/expect"
)

// golden checks both directions, and that a key from a later release is skipped.
func golden[T any](t *testing.T, value T, body string) {
	t.Helper()
	text := `{"suncly_message":1,"body":` + body + `}`
	expect.Equal(t, "written", string(expect.Must(message.Encode(value))), text)
	expect.Equal(t, "read", expect.Must(message.Decode[T]([]byte(text))), value)
	expect.Equal(t, "read with a new key", expect.Must(message.Decode[T]([]byte(strings.Replace(text, `"body":{`, `"body":{"later":[1],`, 1)))), value)
}

// Processes of different releases share these. A change that is not a new key needs a new format number.
func TestMessagesKeepTheirReleasedForm(t *testing.T) {
	run := message.RunRef{Attestation: "att", Ordinal: 7}
	ticket := message.Ticket{RunRef: run, Token: "TOKEN"}
	golden(t, message.Job{RunRef: run, Spec: jsontext.Value(`{"turns":[]}`)}, `{"attestation":"att","ordinal":7,"spec":{"turns":[]}}`)
	golden(t, message.TryResult{Ticket: ticket, Number: 2, RetryAfterMS: 30, Try: &evidence.Try{Number: 2, Unanswered: "busy", Redaction: evidence.Redaction{Rules: []string{"jwt"}}}},
		`{"attestation":"att","ordinal":7,"token":"TOKEN","number":2,"retry_after_ms":30,"try":{"number":2,"unanswered":"busy","redaction":{"rules":["jwt"]}}}`)
	golden(t, message.TryResult{Ticket: ticket, Number: 1, Chunks: &message.Chunks{Count: 3, Digest: "sha256:ab"}},
		`{"attestation":"att","ordinal":7,"token":"TOKEN","number":1,"chunks":{"count":3,"digest":"sha256:ab"}}`)
	golden(t, message.Sync{
		Worker: message.Worker{ID: "r", Role: message.RoleRunner, Host: "h", Version: "1", Pool: "p", Slots: 8, Busy: 2, Draining: true, Leaving: true},
		Asks:   []message.Ticket{ticket}, Finished: []message.Finished{{Token: "A", CallMicros: 5}, {Token: "B", Lost: true, Withheld: true}}, Held: []string{"C"},
	}, `{"worker":{"id":"r","role":"runner","host":"h","version":"1","pool":"p","slots":8,"busy":2,"draining":true,"leaving":true},`+
		`"asks":[{"attestation":"att","ordinal":7,"token":"TOKEN"}],"finished":[{"token":"A","call_us":5},{"token":"B","lost":true,"withheld":true}],"held":["C"]}`)
	golden(t, message.SyncReply{
		Grants:  []message.Grant{{}, {Number: 1, DelayMS: 20, Concurrency: 4}},
		Revoked: []string{"A"}, Abandoned: []string{"B"}, Halted: []string{"att"},
	},
		`{"grants":[{},{"number":1,"delay_ms":20,"concurrency":4}],"revoked":["A"],"abandoned":["B"],"halted":["att"]}`)
	golden(t, message.JudgeReport{
		Worker: message.Worker{ID: "j", Role: message.RoleJudge, Model: &evidence.ModelPin{ID: "m", RubricHash: "r"}, Leads: true},
		Judged: []message.Judged{{RunRef: run, Number: 1, Verdict: evidence.Pass}, {RunRef: run, Number: 2, RetryAfterMS: 9}},
	}, `{"worker":{"id":"j","role":"judge","host":"","version":"","slots":0,"busy":0,"model":{"id":"m","rubric_hash":"r"},"leads":true},`+
		`"judged":[{"attestation":"att","ordinal":7,"number":1,"verdict":"pass"},{"attestation":"att","ordinal":7,"number":2,"retry_after_ms":9}]}`)
	golden(t, answer[string]{Value: "v"}, `{"value":"v"}`)
	golden(t, answer[string]{Fault: &fault.Error{Code: "c", Message: "m", Hint: "h"}, Exit: fault.ExitRefused}, `{"fault":{"code":"c","message":"m","hint":"h"},"exit":3}`)

	expect.Equal(t, "subjects", []string{subject.Job("p", run), subject.Result("p", subject.Layer1, run, 2), subject.Chunk("p", ticket, "0")},
		[]string{"suncly.jobs.p.att.7", "suncly.results.p.new.att.7.2", "suncly.results.p.chunk.att.TOKEN.0"})
}

func TestATryThatIsEncodedAlreadyGivesTheSameMessage(t *testing.T) {
	result := resultOf("att", 7, 2, "a \"line\"\nand }}")
	want := string(expect.Must(message.Encode(result)))
	result.TryText, result.Try = expect.Must(json.Marshal(result.Try)), &evidence.Try{Unanswered: "never searched"}
	expect.Equal(t, "message", string(expect.Must(result.Encode())), want)
}

func TestAnUnknownVersionIsNamedWhateverItsShape(t *testing.T) {
	for _, text := range []string{`{"suncly_message":2,"body":{}}`, `{"suncly_message":2,"body":"another shape"}`} {
		if err := expect.ErrorOf(message.Decode[message.Sync]([]byte(text))); !errors.Is(err, message.ErrMalformed) || !strings.Contains(err.Error(), "version 2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestTheFullestSyncFitsOneMessage(t *testing.T) {
	token := rand.Text()
	fullest := expect.Must(message.Encode(message.Sync{
		Worker: message.NewWorker(message.RoleRunner), Held: slices.Repeat([]string{token}, message.MaxSlots),
		Asks: slices.Repeat([]message.Ticket{{RunRef: message.RunRef{Attestation: strings.Repeat("a", 36), Ordinal: limits.PlannedRuns}, Token: token}}, message.SyncBatch),
		Finished: slices.Repeat([]message.Finished{
			{
				Token: token, Lost: true, Withheld: true, CallMicros: message.SlowCall, Next: token,
				Want: message.MaxSeries, Unstarted: message.MaxSeries,
			},
		}, message.SyncBatch),
	}))
	const specBytes = 100
	job := message.Job{
		RunRef: message.RunRef{Attestation: strings.Repeat("a", 36), Ordinal: limits.PlannedRuns},
		Spec:   jsontext.Value(`"` + strings.Repeat("a", specBytes) + `"`),
	}
	grant := message.Grant{Number: limits.Retries, DelayMS: 2000, Concurrency: message.MaxSlots}
	reply := expect.Must(message.Encode(message.SyncReply{
		Abandoned: slices.Repeat([]string{token}, message.MaxSlots),
		Grants:    slices.Repeat([]message.Grant{grant}, message.SyncBatch),
		Next: slices.Repeat([]message.Series{{Jobs: []message.Job{job}, Token: token, Number: 20}},
			message.SeriesBytes/(specBytes+message.JobOverhead)),
	}))
	if max(len(fullest), len(reply)) > message.PieceBytes {
		t.Errorf("%d bytes, and %d in the reply", len(fullest), len(reply))
	}
}

func TestPoolNames(t *testing.T) {
	for _, name := range []string{"default", "0", "eu-west_1", strings.Repeat("a", 48)} {
		expect.OK(t, message.CheckPool(name))
	}
	for _, name := range []string{"", "a.b", "*", ">", "a b", "A", "../a", "-a", "a\n", strings.Repeat("a", 49)} {
		expect.Refused(t, message.CheckPool(name), "usage")
	}
}

// received is as much of a message as decoding looks at.
type received struct {
	jetstream.Msg
	topic string
	data  []byte
}

func (r received) Subject() string { return r.topic }
func (r received) Data() []byte    { return r.data }

func FuzzDecode(f *testing.F) {
	run := message.RunRef{Attestation: "x", Ordinal: 0}
	f.Add(expect.Must(message.Encode(resultOf("x", 0, 1, "text"))))
	f.Add(expect.Must(message.Encode(message.TryResult{Ticket: message.Ticket{RunRef: run, Token: "T"}, Number: 1, Chunks: &message.Chunks{Count: 2}})))
	f.Add(expect.Must(message.Encode(jobOf("x", 0))))
	f.Add(expect.Must(message.Encode(message.Sync{Asks: []message.Ticket{{RunRef: run, Token: "T"}}, Held: []string{"T"}})))
	f.Fuzz(func(t *testing.T, data []byte) {
		result, resultErr := (&Delivery{Pool: pool, msg: received{topic: subject.Result(pool, subject.Layer1, run, 1), data: data}}).Result(subject.Layer1)
		if resultErr == nil && (result.RunRef != run || !result.Valid() || result.Bytes() < 0 || result.Bytes() > limits.TranscriptBytes) {
			t.Errorf("accepted %+v", result)
		}
		job, jobErr := (&Delivery{Pool: pool, msg: received{topic: subject.Job(pool, run), data: data}}).Job()
		spec, specErr := job.ReadSpec()
		if jobErr == nil && (job.RunRef != run || (specErr == nil && len(spec.Turns) == 0)) {
			t.Errorf("accepted %+v, %+v", job.RunRef, spec)
		}
		for _, err := range []error{resultErr, jobErr, specErr, expect.ErrorOf(message.Decode[message.Sync](data)), expect.ErrorOf(message.Decode[message.SyncReply](data)), expect.ErrorOf(message.Decode[message.JudgeReport](data))} {
			if err != nil {
				malformed(t, err)
			}
		}
	})
}
