package redact

import (
	"bytes"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/a2a"
)

// protocolWords are the names and values that give a reply its structure. A secret that is such a word leaves them be.
var protocolWords = setOf(`jsonrpc id method params result error code message data details status state task
	tasks history
	artifact artifacts parts content text file bytes name kind role user agent final append metadata tenant timestamp
	description extensions filename mediaType mimeType messageId contextId taskId artifactId lastChunk reason domain
	artifactUpdate statusUpdate artifact-update blocking submitted working completed failed canceled rejected unknown`)

// container is an object or an array that the walk is inside.
type container struct {
	// name is that of the member that holds the container. The elements of an array go by the array's name.
	name     []byte
	kind     nameKind
	isArray  bool
	place    place
	inData   bool
	isPart   bool
	position int
	// firstPiece is the index of the first piece inside; what follows is known when the container closes.
	firstPiece int
	artifactID []byte
	isThought  bool
}

// walker visits the strings and numbers of one JSON text. It keeps offsets, so that all else stays byte for byte.
// It trusts the text to be JSON and is safe if it is not: the final scan then refuses the try.
type walker struct {
	*pass
	doc   *document
	stack []container
	// name is that of the member being read, and kind what it says.
	name []byte
	kind nameKind
}

const usualDepth = 12

var stacks = sync.Pool{New: func() any { return new([usualDepth]container) }}

func (p *pass) walk(doc *document) {
	stack := stacks.Get().(*[usualDepth]container)
	defer func() {
		clear(stack[:])
		stacks.Put(stack)
	}()
	w := walker{pass: p, doc: doc, stack: stack[:1]}
	text := doc.text
	for at := 0; at < len(text); at++ {
		switch b := text[at]; {
		case b == '"':
			end := stringEnd(text, at)
			w.visitString(at, end)
			at = end - 1
		case b == '{' || b == '[':
			w.open(b == '[', at)
		case b == '}' || b == ']':
			w.close()
		case b == '-' || classes[b]&digit != 0:
			end := run(text, at, numberByte)
			w.visitNumber(at, end)
			at = end - 1
		case b == 't' && len(w.stack) > 2 && bytes.HasSuffix(w.name, []byte("thought")):
			w.stack[len(w.stack)-2].isThought = true // The flag sits in the part's metadata.
		}
	}
}

// stringEnd returns the offset after the quote that closes the string at start.
func stringEnd(text []byte, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}

func unquote(literal []byte) []byte {
	if bytes.IndexByte(literal, '\\') < 0 {
		return bytes.TrimSuffix(literal[1:], []byte(`"`))
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(literal)), literal) // Broken UTF-8 is replaced.
	return text
}

func (w *walker) top() *container { return &w.stack[len(w.stack)-1] }

func (w *walker) open(isArray bool, at int) {
	parent := w.top()
	next := container{
		name: w.name, kind: w.kind, isArray: isArray, position: at, firstPiece: len(w.pieces),
		place: parent.place, inData: parent.inData || (parent.isPart && string(w.name) == "data"),
	}
	switch string(w.name) {
	case "parts", "content":
		next.isPart = parent.isArray && !isArray && !next.inData
	case "artifact", "artifacts":
		next.place = inArtifact
	case "history":
		next.place = inHistory
	}
	w.stack = append(w.stack, next)
}

func (w *walker) close() {
	if len(w.stack) == 1 {
		return
	}
	closed := w.top()
	if closed.artifactID != nil || (closed.isThought && closed.isPart) {
		for _, inside := range w.pieces[closed.firstPiece:] {
			inside.isThought = inside.isThought || closed.isThought
			if inside.artifactID == nil {
				inside.artifactID = closed.artifactID
			}
		}
	}
	w.stack = w.stack[:len(w.stack)-1]
	w.name, w.kind = w.top().name, w.top().kind
}

func (w *walker) visitString(start, end int) {
	value := field{start: start, end: end, text: unquote(w.doc.text[start:end])}
	isProtocolWord := protocolWords[string(value.text)]
	if after := bytes.TrimLeft(w.doc.text[end:], " \t\r\n"); len(after) > 0 && after[0] == ':' {
		w.name, w.kind = value.text, nameOrdinary
		if !isProtocolWord {
			w.kind, value.spans = classify(value.text), w.find(value.text, everything)
			w.keep(value, noPiece)
		}
		return
	}
	kind, want := w.pieceKind(), everything
	if isProtocolWord && kind == noPiece {
		want &^= wordLike
	}
	switch string(w.name) {
	case "mediaType", "mimeType", "acceptedOutputModes", "method":
		want &^= wordLike
	case "artifactId", "artifact_id":
		if !w.top().inData {
			w.top().artifactID = value.text
		}
	case "raw", "bytes", "fileWithBytes":
		if decoded, ok := a2a.DecodeBase64(string(value.text)); ok {
			w.visitBytes(value, decoded, kind)
			return
		}
	}
	value.spans = w.findInValue(value.text, w.kind, want)
	w.keep(value, kind)
}

// visitBytes searches a file's content, which is encoded again after redaction so that it stays base64.
func (w *walker) visitBytes(value field, decoded []byte, kind pieceKind) {
	w.peel(&value, decoded)
	if string(w.name) == "fileWithBytes" {
		if inner, twice := a2a.InnerBase64(decoded); twice {
			w.peel(&value, inner)
		}
	}
	value.spans = append(value.spans, w.find(value.text, everything)...)
	w.keep(value, kind)
}

// peel takes one layer of base64 off a field. That text may itself spell a secret, at six bits to a character.
func (w *walker) peel(value *field, decoded []byte) {
	outer := slices.Concat(value.spans, w.find(bytes.Join(bytes.Fields(value.text), nil), wordLike|beginnings))
	value.text, value.base64Layers, value.spans = decoded, value.base64Layers+1, nil
	for _, found := range outer {
		if start, end := found.start*6/8, min((found.end*6+7)/8, len(decoded)); start < end {
			value.spans = append(value.spans, span{start, end, found.rules})
		}
	}
}

func (w *walker) visitNumber(start, end int) {
	text := w.doc.text[start:end]
	// Only a whole number can be a word-like secret: 1234 is not in 0.1234.
	want := beginnings
	if run(text, 0, digit) == len(text) {
		want |= wordLike
	}
	spans := w.find(text, want)
	if isPIN(text, w.kind) {
		spans = append(spans, span{0, len(text), ruleKeyValue.set()})
	}
	w.keep(field{start: start, end: end, text: text, spans: spans}, noPiece)
}

// pieceKind says whether the string being read is content of a part, in any protocol version's shape.
func (w *walker) pieceKind() pieceKind {
	top := w.top()
	inFile := string(top.name) == "file" && w.stack[len(w.stack)-2].isPart
	switch name := string(w.name); {
	case !w.doc.isReply:
		return noPiece
	case top.isPart && name == "text":
		return textPiece
	case top.isPart && name == "raw", inFile && (name == "bytes" || name == "fileWithBytes"):
		return bytesPiece
	case top.inData, top.isPart && name == "data":
		return dataPiece
	}
	return noPiece
}

// keep remembers a field that has something to remove, or that may hold part of a secret.
func (w *walker) keep(value field, kind pieceKind) {
	if kind == dataPiece {
		if w.dataPieces++; w.dataPieces > maxDataPieces {
			kind = noPiece
		}
	}
	isPiece := kind != noPiece && len(value.text) > 0
	if !isPiece && len(value.spans) == 0 {
		return
	}
	kept := w.doc.add(value)
	if isPiece {
		next := &piece{field: kept, kind: kind, exchange: w.exchange, doc: w.doc, place: w.top().place}
		if kind == dataPiece {
			next.name = w.name
		} else {
			next.list = w.partsPosition()
		}
		w.pieces = append(w.pieces, next)
	}
}

// partsPosition returns the offset of the list of parts that the walk is in.
func (w *walker) partsPosition() int {
	depth := len(w.stack) - 1
	for !w.stack[depth].isPart {
		depth--
	}
	return w.stack[depth-1].position
}
