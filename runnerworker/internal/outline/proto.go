package outline

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Proto leaves the content and the unknown fields out of an encoded message of so many bytes.
func Proto(message io.Reader, size int, kind protoreflect.MessageDescriptor) ([]byte, error) {
	source := &protoReader{source: bufio.NewReader(message)}
	return source.message(size, kind.Fields())
}

type protoReader struct {
	source *bufio.Reader
	offset int
	// err is the first failure. Reading gives zeros after it.
	err error
}

func (r *protoReader) message(end int, fields protoreflect.FieldDescriptors) (kept []byte, err error) {
	for r.offset < end && r.err == nil {
		tag := r.varint()
		number, wireType := protowire.DecodeTag(tag)
		field := fields.ByNumber(number)
		wanted := field != nil && !slices.Contains(contentFields, field.JSONName())
		if value := r.value(end, wireType, field, wanted); wanted {
			kept = append(protowire.AppendVarint(kept, tag), value...)
		}
		if len(kept) > maxBytes || r.offset > end {
			r.fail(ErrNone)
		}
	}
	return kept, r.err
}

// value returns the encoding of a wanted field, without its tag.
func (r *protoReader) value(end int, wireType protowire.Type, field protoreflect.FieldDescriptor, wanted bool) []byte {
	if wireType == protowire.VarintType {
		return protowire.AppendVarint(nil, r.varint())
	}
	// The protocol has no field of fixed size outside its content.
	size := r.varint()
	if wireType != protowire.BytesType || size > uint64(max(end-r.offset, 0)) {
		r.fail(ErrNone)
	}
	var value []byte
	var err error
	switch {
	case r.err != nil:
	case !wanted:
		_, err = r.source.Discard(int(size))
		r.offset += int(size)
	case field.Message() != nil:
		value, err = r.message(r.offset+int(size), field.Message().Fields())
	case size > maxBytes:
		err = ErrNone
	default:
		value = make([]byte, size)
		_, err = io.ReadFull(r.source, value)
		r.offset += len(value)
	}
	r.fail(err)
	return protowire.AppendBytes(nil, value)
}

func (r *protoReader) varint() uint64 {
	next, err := r.source.Peek(binary.MaxVarintLen64)
	value, size := protowire.ConsumeVarint(next)
	if size < 0 {
		r.fail(err)
		r.fail(ErrNone)
		return 0
	}
	_, _ = r.source.Discard(size) // they are buffered
	r.offset += size
	return value
}

func (r *protoReader) fail(err error) {
	if r.err == nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
}
