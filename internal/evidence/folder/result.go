package folder

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/base/canon"
	"suncly/internal/contract"
	"suncly/internal/evidence"
)

const (
	// ResultFormat is the version of result.json.
	ResultFormat = 1
	// resultHeadBytes bounds what is read of result.json before its runs.
	resultHeadBytes = 192 << 20
)

type resultHead struct {
	Format int `json:"suncly_result"`
	evidence.Summary
	// Decisions are the policy's and then people's, oldest first.
	Decisions []evidence.Decision `json:"decisions"`
	PublicKey string              `json:"public_key"`
	KeyID     string              `json:"key_id"`
	RawCard   string              `json:"raw_card,omitzero"`
	// RawCardBase64 stands in for RawCard when the card is not UTF-8, which a JSON string could not keep.
	RawCardBase64 []byte `json:"raw_card_base64,omitzero"`
}

type resultRun struct {
	TestCaseID   string           `json:"test_case_id"`
	Attempt      int              `json:"attempt"`
	Verdict      evidence.Verdict `json:"verdict"`
	Cause        string           `json:"cause,omitzero"`
	LatencyMS    float64          `json:"latency_ms"`
	FirstEventMS float64          `json:"first_event_ms,omitzero"`
	Tries        int              `json:"tries"`
	Transcript   string           `json:"transcript"`
	SHA256       string           `json:"sha256"`
}

func headOf(d *evidence.ReportData) resultHead {
	head := resultHead{
		Format: ResultFormat, Summary: d.Predicate.Summary(d.LatestDecision()), PublicKey: d.PublicKey, KeyID: d.KeyID,
	}
	if first := d.Predicate.Decision; first != nil {
		head.Decisions = append([]evidence.Decision{*first}, d.HumanDecisions...)
	}
	if utf8.Valid(d.RawCard) {
		head.RawCard = string(d.RawCard)
	} else {
		head.RawCardBase64 = d.RawCard
	}
	return head
}

// writeResult renders result.json, one run to a line. The contract is not indented, so that the schemas and data in
// it read back as the judge saw them.
func writeResult(w io.Writer, d *evidence.ReportData) error {
	head, err := json.Marshal(headOf(d), canon.Lenient, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	approved, err := json.Marshal(d.Contract, canon.Lenient)
	if err != nil {
		return err
	}
	head = bytes.TrimSuffix(head, []byte("\n}"))
	if _, err := fmt.Fprintf(w, "%s,\n  \"contract\": %s,\n  \"runs\": [", head, approved); err != nil {
		return err
	}
	separator := "\n    "
	var line resultRun
	for _, run := range d.Runs {
		index, attempt := d.Cases.Locate(run.Ordinal)
		line = resultRun{
			TestCaseID: d.Cases[index].ID, Attempt: attempt, Verdict: run.Verdict, Cause: run.Cause,
			LatencyMS: run.LatencyMS, FirstEventMS: run.FirstEventMS, Tries: run.Tries,
			Transcript: TranscriptPath(d.Cases.TranscriptName(run.Ordinal)), SHA256: hex.EncodeToString(run.SHA256[:]),
		}
		if _, err := io.WriteString(w, separator); err != nil {
			return err
		}
		if err := json.MarshalWrite(w, &line); err != nil {
			return err
		}
		separator = ",\n    "
	}
	_, err = io.WriteString(w, "\n  ]\n}\n")
	return err
}

// ReadResult returns the raw card and the contract of a result.json. It stops before the runs.
func ReadResult(r io.Reader) (rawCard []byte, approved contract.Contract, err error) {
	decoder := jsontext.NewDecoder(io.LimitReader(r, resultHeadBytes))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, approved, errors.New("it is not a JSON object")
	}
	for decoder.PeekKind() == '"' {
		var name, text string
		if err := json.UnmarshalDecode(decoder, &name); err != nil {
			return nil, approved, err
		}
		switch name {
		case "raw_card":
			err = json.UnmarshalDecode(decoder, &text)
			rawCard = []byte(text)
		case "raw_card_base64":
			err = json.UnmarshalDecode(decoder, &rawCard)
		case "contract":
			err = json.UnmarshalDecode(decoder, &approved)
			return rawCard, approved, err
		default:
			err = decoder.SkipValue()
		}
		if err != nil {
			return nil, approved, err
		}
	}
	return nil, approved, errors.New("it holds no contract")
}

// The keys of result.json that follow its header and decision, and its whole summary.
const (
	afterDecision = "results"
	afterSummary  = "decisions"
)

// readSummary decodes a result.json up to the given key, and reads no further.
func readSummary(r io.Reader, stopAt string) (*evidence.Summary, error) {
	var read bytes.Buffer
	decoder := jsontext.NewDecoder(io.TeeReader(io.LimitReader(r, resultHeadBytes), &read))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	for {
		end := decoder.InputOffset()
		name, err := decoder.ReadToken()
		if err == nil && name.String() == stopAt {
			var summary evidence.Summary
			return &summary, json.Unmarshal(append(read.Bytes()[:end], '}'), &summary)
		}
		if err == nil {
			err = decoder.SkipValue()
		}
		if err != nil {
			return nil, err
		}
	}
}
