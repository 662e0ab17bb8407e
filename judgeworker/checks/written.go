package checks

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/a2a"
)

// passage is some of what the agent wrote in a turn.
type passage struct {
	text
	where string
	role  passageRole
}

type passageRole uint8

const (
	spoken passageRole = iota
	reasoning
	// incidental is metadata, names and addresses.
	incidental
)

// writings gathers passages.
type writings struct {
	passages []passage
	redacted bool
}

// written lists all that the agent wrote in this turn, in the output or not.
func (t *turn) written() []passage {
	w := writings{redacted: t.redacted()}
	w.add("the output", spoken, t.output.text)
	w.addMessages("the message", t.Message)
	if t.Task != nil {
		w.addParts("the artifacts", artifactParts(t.Task))
		for _, artifact := range t.Task.Artifacts {
			w.add("an artifact's name or description", incidental, joinLines(artifact.Name, artifact.Description))
			w.addMetadata(artifact.Metadata)
		}
		w.addMessages("the status message", t.Task.Status.Message)
		w.addMessages("the history", t.newHistory()...)
		w.addMetadata(t.Task.Metadata)
	}
	if replaced := slices.DeleteFunc(slices.Clone(t.Superseded), t.askedBefore); len(replaced) > 0 {
		// Some agents stream their answer as a row of status messages, of which the final one is the last piece.
		if t.Task != nil {
			replaced = append(replaced, agentParts(t.Task.Status.Message)...)
		}
		w.addParts("an earlier update", replaced)
	}
	if t.Error != nil {
		w.add("the error message", spoken, t.Error.Message)
	}
	return w.passages
}

// newHistory leaves out the messages of earlier turns, which had criteria of their own.
func (t *turn) newHistory() []*a2a.Message {
	known := map[string]bool{}
	for _, earlier := range t.heard {
		if earlier.Message != nil {
			known[messageKey(earlier.Message)] = true
		}
		if earlier.Task != nil {
			known[messageKey(earlier.Task.Status.Message)] = true
			for i := range earlier.Task.History {
				known[messageKey(&earlier.Task.History[i])] = true
			}
		}
	}
	var fresh []*a2a.Message
	for i := range t.Task.History {
		if message := &t.Task.History[i]; len(known) == 0 || !known[messageKey(message)] {
			fresh = append(fresh, message)
		}
	}
	return fresh
}

// messageKey includes the content, because some agents give every message the same id.
func messageKey(message *a2a.Message) string {
	if message == nil {
		return ""
	}
	var key strings.Builder
	key.WriteString(message.MessageID)
	for _, part := range message.Parts {
		key.WriteString("\x00" + readPart(part).shown())
	}
	return key.String()
}

// askedBefore reports whether a part is the previous turn's question, which a continued task shows until it moves on.
func (t *turn) askedBefore(part a2a.Part) bool {
	if len(t.heard) == 0 || part.Text == nil {
		return false
	}
	previous := t.heard[len(t.heard)-1]
	return previous.state().Interrupted() && slices.ContainsFunc(agentParts(previous.Task.Status.Message), func(asked a2a.Part) bool {
		return asked.Text != nil && *asked.Text == *part.Text
	})
}

func (w *writings) add(where string, role passageRole, words string) {
	// The output is the first passage, and most often all that there is.
	if words != "" && (len(w.passages) == 0 || w.passages[0].whole != words || w.passages[0].role > role) {
		w.passages = append(w.passages, passage{newText(words, w.redacted), where, role})
	}
}

func (w *writings) addMetadata(metadata jsontext.Value) {
	if len(metadata) > 0 {
		w.add("metadata", incidental, scalarsOf(metadata, false))
	}
}

func (w *writings) addMessages(where string, messages ...*a2a.Message) {
	var parts []a2a.Part
	for _, message := range messages {
		if own := agentParts(message); own != nil {
			parts = append(parts, own...)
			w.addMetadata(message.Metadata)
		}
	}
	w.addParts(where, parts)
}

func (w *writings) addParts(where string, parts []a2a.Part) {
	var said, thought, both strings.Builder
	for _, part := range parts {
		role, place, joined := spoken, where, &said
		if isReasoning(part) {
			role, place, joined = reasoning, "its reasoning", &thought
		}
		switch next := readPart(part); {
		case next.isData():
			w.add(place, role, next.text)
			w.add(place, role, scalarsOf(part.Data, true))
		case next.opaque:
			// A label such as application/octet-stream does not hide text.
			if data, ok := a2a.DecodeBase64(part.Raw); ok && looksLikeText(data) {
				w.add(place, role, string(data))
			}
		default:
			joined.WriteString(next.text)
			both.WriteString(next.text)
		}
		w.add("a file's name or address", incidental, joinLines(part.Filename, part.URL))
		w.addMetadata(part.Metadata)
	}
	w.add(where, spoken, said.String())
	w.add("its reasoning", reasoning, thought.String())
	if said.Len() > 0 && thought.Len() > 0 {
		w.add("its reasoning and "+where, reasoning, both.String())
	}
}

// search returns the first passage in which look says yes. Failing that, the answer is maybe if any passage gave it.
func search(passages []passage, look func(text) answer) (passage, answer) {
	best := no
	for _, next := range passages {
		found := look(next.text)
		if found == yes {
			return next, yes
		}
		best = max(best, found)
	}
	return passage{}, best
}

// only keeps the passages of these roles.
func only(passages []passage, roles ...passageRole) []passage {
	return slices.DeleteFunc(slices.Clone(passages), func(p passage) bool { return !slices.Contains(roles, p.role) })
}
