package message

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"suncly/internal/base/canon"
)

// format is the version of every message. Readers skip keys that they do not know, so adding one needs no new version.
const format = 1

// ErrMalformed marks a message that no retry will make readable.
var ErrMalformed = errors.New("malformed message")

type versioned[T any] struct {
	Format int `json:"suncly_message"`
	Body   T   `json:"body"`
}

// Encode wraps a body in the format's version.
func Encode[T any](body T) ([]byte, error) {
	return json.Marshal(versioned[T]{format, body}, canon.Lenient)
}

// Encode writes the same message as the package's Encode, but takes TryText as it is.
func (r TryResult) Encode() ([]byte, error) {
	if r.TryText == nil {
		return Encode(r)
	}
	const closing = "}}"
	r.Try = nil
	head, err := Encode(r)
	return slices.Concat(bytes.TrimSuffix(head, []byte(closing)), []byte(`,"try":`), r.TryText, []byte(closing)), err
}

// Decode reads what Encode wrote.
func Decode[T any](data []byte) (T, error) {
	var message versioned[T]
	err := json.Unmarshal(data, &message, canon.Lenient)
	switch {
	case message.Format != format && (err == nil || message.Format != 0):
		return message.Body, fmt.Errorf("%w: version %d, and this Suncly reads version %d", ErrMalformed,
			message.Format, format)
	case err != nil:
		// The decoder's own words may quote the message.
		return message.Body, fmt.Errorf("%w: not the JSON that this subject takes", ErrMalformed)
	}
	return message.Body, nil
}

// ReadSpec decodes the job's spec.
func (j Job) ReadSpec() (spec Spec, err error) {
	if json.Unmarshal(j.Spec, &spec, canon.Lenient) != nil || len(spec.Turns) == 0 {
		err = fmt.Errorf("%w: a job with no turns", ErrMalformed)
	}
	return spec, err
}
