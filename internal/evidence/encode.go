package evidence

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"suncly/internal/canon"
)

// Encode returns the bytes that are stored, hashed and written to the report folder.
func (t *Transcript) Encode() ([]byte, error) {
	text, err := json.Marshal(t, canon.Lenient)
	if err != nil {
		return nil, fmt.Errorf("encode transcript: %w", err)
	}
	return append(text, '\n'), nil
}

// DecodeTranscript reads what Encode wrote.
func DecodeTranscript(stored []byte) (*Transcript, error) {
	var transcript Transcript
	if err := json.Unmarshal(stored, &transcript, canon.Lenient); err != nil {
		return nil, fmt.Errorf("decode transcript: %w", err)
	}
	if transcript.Format != TranscriptFormat {
		return nil, fmt.Errorf("transcript format %d is not known to this version of Suncly", transcript.Format)
	}
	return &transcript, nil
}
