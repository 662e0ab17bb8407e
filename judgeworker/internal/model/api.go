package model

import (
	"net/http"
	"strings"
)

// maxOutputTokens leaves a reasoning model room to think before its short reply.
const maxOutputTokens = 8192

// api is one provider's wire format.
type api interface {
	// path completes a base path, which has no trailing slash.
	path(base string) string
	authorize(header http.Header, key string)
	encode(model string, asked prompt, spoken dialect) ([]byte, error)
	decode(body []byte) (completion, error)
	// adapt returns the dialect to try after the server refused a request with this complaint.
	adapt(spoken dialect, complaint string) dialect
}

type prompt struct{ system, user string }

type chatMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// completion is a model's reply in no provider's terms.
type completion struct {
	model string
	// text leaves out reasoning that the provider sent apart.
	text                      string
	inputTokens, outputTokens int
	// problem says why the text must not be used.
	problem string
}

const (
	problemRefused   = "the model refused to answer"
	problemTruncated = "the model's reply was cut off at its token limit"
)

// dialect is what has been learned about the parameters that a model rejects. It only ever moves on, so the
// requests spent on learning it are few.
type dialect struct {
	noTemperature bool
	limit         tokenLimit
}

// tokenLimit is how a request caps the reply.
type tokenLimit int

const (
	maxCompletionTokens tokenLimit = iota
	maxTokens
	noTokenLimit
)

func (d dialect) merged(other dialect) dialect {
	return dialect{noTemperature: d.noTemperature || other.noTemperature, limit: max(d.limit, other.limit)}
}

func (d dialect) adaptTemperature(complaint string) dialect {
	d.noTemperature = d.noTemperature || strings.Contains(complaint, "temperature")
	return d
}

// temperature is zero, for verdicts that repeat, wherever the model allows it.
func (d dialect) temperature() *float64 {
	if d.noTemperature {
		return nil
	}
	return new(0.0)
}
