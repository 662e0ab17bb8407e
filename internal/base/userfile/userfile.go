// Package userfile reads the files that people write by hand, in JSON or YAML, and says where and why one is wrong.
package userfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/base/limits"
	"suncly/internal/base/plain"
)

// Read returns a file's text as UTF-8.
func Read(path string) ([]byte, error) {
	data, err := ReadBytes(path, limits.UserFileBytes)
	if err != nil {
		return nil, err
	}
	return Text(path, data)
}

// ReadBytes returns a file byte for byte, or refuses one larger than limit.
func ReadBytes(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > limit {
		return nil, tooLarge(path, limit)
	}
	return data, nil
}

func unreadable(path string, err error) error {
	if health.ForWantOfDescriptors(err) {
		return health.ErrDescriptors()
	}
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return fault.Refused("file_unreadable", "cannot read %s: %v", plain.Line(path), err).
		WithHint("check that the path names a file that you may read")
}

func tooLarge(name string, limit int) error {
	return fault.Refused("file_too_large", "%s is larger than the limit of %d MiB", plain.Line(name), limit>>20).
		WithHint("check that it is the right file, or split it")
}

// Text drops a byte order mark, converts UTF-16 and refuses any other encoding.
func Text(name string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil && utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return text, nil
	}
	good := slices.IndexFunc(bytes.Split(text, []byte("\n")), func(line []byte) bool {
		return !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0
	})
	return nil, place{name: name, line: good + 1}.errorf("the text is not UTF-8").
		WithHint("save the file with the encoding UTF-8")
}

// Option changes how Decode works.
type Option int

// Secret keeps every value, and every key that might be a misplaced value, out of errors.
const Secret Option = 1

// Nullable is a field in which null means something other than an absent key.
type Nullable[T any] struct {
	// Given says that the key is there. Value is then zero for null.
	Given bool
	Value T
}

func (n *Nullable[T]) give() reflect.Value {
	n.Given = true
	return reflect.ValueOf(&n.Value).Elem()
}

// Decode reads JSON or YAML into the struct that into points to, by its json tags. It refuses unknown and repeated
// keys, and understands keys in another letter case or in camel or kebab spelling. An absent or null key leaves its
// field as it was. A time.Duration is written as "90s".
func Decode(name string, data []byte, into any, opts ...Option) error {
	root, err := parse(name, data)
	if err != nil {
		return err
	}
	root.members = slices.DeleteFunc(root.members, func(m member) bool { return m.key == "$schema" })
	return decoder{secret: slices.Contains(opts, Secret)}.decode(root, reflect.ValueOf(into).Elem(), place{name: name})
}

// Errorf reports a fault in the value at a JSON pointer, with the line of that value or of its nearest parent.
func Errorf(name string, data []byte, pointer string, format string, args ...any) *fault.Error {
	current, _ := parse(name, data)
	at := place{name: name}
	for token := range jsontext.Pointer(pointer).Tokens() {
		at = at.child(token)
		var line int
		if current, line = current.find(token); current != nil {
			at.line = line
		}
	}
	return at.errorf(format, args...)
}

// CheckVersion checks the key that names a file's kind and format, such as "suncly_policy_file". It quotes no value.
func CheckVersion(name string, data []byte, key string, newest int) error {
	root, err := parse(name, data)
	if err != nil {
		return err
	}
	value, line := root.find(key)
	if value == nil || root.kind != kindObject {
		return missingVersion(root, place{name: name}, key, newest)
	}
	at := place{name: name, line: line}.child(key)
	version, ok := value.integer()
	switch {
	case !ok || version < 1:
		return at.errorf("must be a format number").WithHint("write %q: %d", key, newest)
	case version > int64(newest):
		return at.errorf("format %d is newer than this version of Suncly, which reads format %d", version, newest).
			WithHint("upgrade Suncly")
	}
	return nil
}

func missingVersion(root *node, at place, key string, newest int) error {
	for _, m := range root.members {
		if folded := FoldKey(m.key); strings.HasPrefix(folded, "suncly") && strings.HasSuffix(folded, "file") &&
			closest(m.key, []string{key}, 2) == "" {
			return at.errorf("this is a %s, not a %s", kindName(m.key), kindName(key)).
				WithHint("give a file that has the key %q", key)
		}
	}
	if skills, _ := root.find("skills"); skills != nil {
		return at.errorf("this looks like an Agent Card, not a %s", kindName(key)).
			WithHint("give a file that has the key %q", key)
	}
	return at.errorf("the key %q is missing", key).WithHint("a %s starts with %q: %d", kindName(key), key, newest)
}

func kindName(key string) string {
	return shown(strings.ReplaceAll(strings.TrimPrefix(key, "suncly_"), "_", " "))
}
