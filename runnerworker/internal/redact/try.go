package redact

import (
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/a2a"
	"suncly/internal/base/canon"
	"suncly/internal/evidence"
)

// ErrUnsafe means that a try could not be shown to be free of secrets. It says no more, since detail could leak.
var ErrUnsafe = errors.New("the transcript could not be redacted")

// Redacted is a try that may leave the runner.
type Redacted struct {
	evidence.Try
	// Text is the try as JSON, as it was last searched.
	Text jsontext.Value
	// Rewritten says that more changed than the values of sensitive headers.
	Rewritten bool
}

// Try returns a redacted copy of a try, with the rules that fired and whether the agent echoed a credential.
func (r *Redactor) Try(try evidence.Try) (Redacted, error) {
	p := pass{Redactor: r}
	try.Unanswered = p.text(try.Unanswered, everything|mayBeCut, false)
	try.Turns = slices.Clone(try.Turns)
	for i := range try.Turns {
		turn := &try.Turns[i]
		turn.Exchanges = slices.Clone(turn.Exchanges)
		for j := range turn.Exchanges {
			p.visit(&turn.Exchanges[j])
		}
	}
	p.visitState(&try.State)
	p.findInPieces()
	for _, doc := range p.documents {
		p.rewrite(doc)
	}
	try.Redaction = evidence.Redaction{Rules: p.fired.names(), CredentialEchoed: p.echoed}
	// The backstop searches the try as it will be sent, so it covers any field that the pass does not know.
	text, err := json.Marshal(&try, canon.Lenient)
	if err != nil || len(r.find(text, 0)) > 0 {
		return Redacted{}, ErrUnsafe
	}
	return Redacted{try, text, p.rewritten}, nil
}

// pass is the redaction of one try.
type pass struct {
	*Redactor
	documents  []*document
	pieces     []*piece
	dataPieces int
	// exchange counts the exchanges visited.
	exchange int
	// brokeOff says that some reply did not arrive whole.
	brokeOff bool

	fired     ruleSet
	echoed    bool
	rewritten bool
}

// document is a body, which is rewritten only when all pieces are known. It has one of the two targets.
type document struct {
	text       []byte
	isReply    bool
	fields     []*field
	jsonTarget *jsontext.Value
	textTarget *string
}

// field is a string or number at text[start:end] of a document.
type field struct {
	start, end int
	// text is the decoded content, which spans refer to.
	text []byte
	// base64Layers counts the encodings that were taken off text.
	base64Layers int
	spans        []span
}

func (d *document) add(value field) *field {
	d.fields = append(d.fields, &value)
	return &value
}

func (p *pass) visit(exchange *a2a.Exchange) {
	p.exchange++
	// The agent chooses URLs: in its card, in a redirect, or with a task id.
	exchange.URL = p.text(exchange.URL, everything, true)
	exchange.RequestID = p.text(exchange.RequestID, beginnings, false)
	exchange.RequestHeaders = p.headerMap(exchange.RequestHeaders, false)
	exchange.Headers = p.headerMap(exchange.Headers, true)
	p.visitJSON(&exchange.Request, false)
	p.visitBody(&exchange.Reply)
	exchange.Events = slices.Clone(exchange.Events)
	for i := range exchange.Events {
		p.visitBody(&exchange.Events[i].Body)
	}
	if exchange.Fault != nil {
		p.brokeOff = true
		// Errors of net/http quote what the agent sent.
		fromAgent := exchange.Fault.Kind != a2a.FaultUnreachable
		exchange.Fault = &a2a.Fault{
			Kind: exchange.Fault.Kind, Detail: p.text(exchange.Fault.Detail, everything|mayBeCut, fromAgent),
		}
	}
}

func (p *pass) visitState(state *evidence.TryState) {
	state.RunID = p.text(state.RunID, beginnings, false)
	state.Captured, state.After = maps.Clone(state.Captured), slices.Clone(state.After)
	for name, value := range state.Captured {
		state.Captured[name] = p.text(value, everything, true)
	}
	for i := range state.After {
		p.visit(&state.After[i])
	}
}

func (p *pass) visitJSON(value *jsontext.Value, isReply bool) {
	if len(*value) > 0 {
		doc := &document{text: *value, isReply: isReply, jsonTarget: value}
		p.documents = append(p.documents, doc)
		p.walk(doc)
	}
}

func (p *pass) visitBody(body *a2a.Body) {
	p.visitJSON(&body.JSON, true)
	if body.Text != "" {
		doc := &document{text: []byte(body.Text), isReply: true, textTarget: &body.Text}
		whole := doc.add(field{end: len(doc.text), text: doc.text, spans: p.find(doc.text, everything|mayBeCut)})
		p.documents = append(p.documents, doc)
		p.pieces = append(p.pieces, &piece{field: whole, kind: textPiece, exchange: p.exchange, doc: doc})
	}
}

// remove applies spans, and notes what that means for the summary.
func (p *pass) remove(text []byte, spans []span, fromAgent bool) []byte {
	out, fired := replace(text, spans)
	p.fired |= fired
	p.echoed = p.echoed || (fromAgent && fired.has(ruleCredential))
	return out
}

func (p *pass) text(text string, want scope, fromAgent bool) string {
	spans := p.find([]byte(text), want)
	if len(spans) == 0 {
		return text
	}
	p.rewritten = true
	return string(p.remove([]byte(text), spans, fromAgent))
}

// findInValue searches a value, all of which is removed if its name says so.
func (p *pass) findInValue(value []byte, kind nameKind, want scope) []span {
	spans := p.find(value, want)
	if kind.conceals(value) {
		spans = append(spans, span{0, len(value), kind.rule().set()})
	}
	return spans
}

func (p *pass) headerMap(headers map[string]string, fromAgent bool) map[string]string {
	var out map[string]string
	for name, value := range headers {
		if p.clean.has(name, value) {
			continue
		}
		newName, newValue := p.header(name, value, fromAgent)
		if newName == name && newValue == value {
			p.clean.add(name, value)
			continue
		}
		if out == nil {
			out = maps.Clone(headers)
		}
		delete(out, name)
		out[newName] = newValue
	}
	if out == nil {
		return headers
	}
	return out
}

func (p *pass) header(name, value string, fromAgent bool) (newName, newValue string) {
	lowerName := strings.ToLower(name)
	// HTTP libraries change the case of names.
	if newName = p.text(lowerName, beginnings|patterns, fromAgent); newName == lowerName {
		newName = p.text(name, beginnings|patterns, fromAgent)
	}
	want := everything | mayBeCut
	if lowerName == "content-type" || lowerName == "accept" {
		want = beginnings
	}
	kind := classify([]byte(lowerName))
	if kind == nameOrdinary && !p.headers[lowerName] {
		return newName, p.text(value, want, fromAgent)
	}
	if value == "" || markerLength([]byte(value)) == len(value) {
		return newName, value
	}
	spans := append(p.find([]byte(value), want&^patterns), span{0, len(value), ruleSensitiveHeader.set()})
	return newName, string(p.remove([]byte(value), spans, fromAgent))
}

func (p *pass) rewrite(doc *document) {
	var out []byte
	done := 0
	for _, value := range doc.fields {
		if len(value.spans) == 0 {
			continue
		}
		p.rewritten = true
		text := p.remove(value.text, value.spans, doc.isReply)
		if doc.textTarget != nil {
			*doc.textTarget = string(text)
			return
		}
		for range value.base64Layers {
			text = base64.StdEncoding.AppendEncode(nil, text)
		}
		out, _ = jsontext.AppendQuote(append(out, doc.text[done:value.start]...), text) // Broken UTF-8 is replaced.
		done = value.end
	}
	if out != nil {
		out = append(out, doc.text[done:]...)
		*doc.jsonTarget = out
	}
}
