// Package packed compresses the documents that the store keeps and the queue carries.
package packed

import (
	"bytes"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"

	"suncly/internal/base/canon"
)

const (
	window = 1 << 20
	// A large document is packed or unpacked on a second core, while the first makes or takes its text.
	cores      = 2
	largeBytes = 256 << 10
)

// encoders are kept, since making one costs more than packing a small report.
var encoders = sync.Pool{New: func() any {
	// The options are fixed and valid.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(cores),
		zstd.WithWindowSize(window), zstd.WithLowerEncoderMem(true))
	return encoder
}}

// Set collects documents by name, compressing each as it is written.
type Set struct {
	buffers  map[string]*bytes.Buffer
	encoders []*zstd.Encoder
}

// Writer starts the named document.
func (s *Set) Writer(name string) io.Writer {
	if s.buffers == nil {
		s.buffers = map[string]*bytes.Buffer{}
	}
	s.buffers[name] = &bytes.Buffer{}
	encoder := encoders.Get().(*zstd.Encoder)
	encoder.Reset(s.buffers[name])
	s.encoders = append(s.encoders, encoder)
	return encoder
}

// Finish returns the packed documents.
func (s *Set) Finish() (map[string][]byte, error) {
	for _, encoder := range s.encoders {
		if err := encoder.Close(); err != nil {
			return nil, err
		}
		encoder.Reset(nil)
		encoders.Put(encoder)
	}
	s.encoders = nil
	documents := make(map[string][]byte, len(s.buffers))
	for name, buffer := range s.buffers {
		documents[name] = buffer.Bytes()
	}
	return documents, nil
}

// Unpack writes a document as it was.
func Unpack(w io.Writer, document []byte) error {
	concurrency := 1
	if len(document) >= largeBytes {
		concurrency = cores
	}
	decoder, err := zstd.NewReader(bytes.NewReader(document), zstd.WithDecoderConcurrency(concurrency))
	if err != nil {
		return err
	}
	defer decoder.Close()
	_, err = decoder.WriteTo(w)
	return err
}

// Bytes returns a document as it was.
func Bytes(document []byte) ([]byte, error) {
	var plain bytes.Buffer
	err := Unpack(&plain, document)
	return plain.Bytes(), err
}

// Decode reads a packed JSON document.
func Decode[T any](document []byte) (*T, error) {
	text, err := Bytes(document)
	if err != nil {
		return nil, err
	}
	value := new(T)
	return value, json.Unmarshal(text, value, canon.Lenient)
}
