package verdicts

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
)

// form is a way to speak the protocol.
type form struct{ old, rest, streaming bool }

// forms pair each version with each binding, and have every version and every binding both blocking and streaming.
var forms = []form{{}, {streaming: true}, {old: true, streaming: true}, {rest: true, streaming: true}, {old: true, rest: true}}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (f form) version() string { return either(f.old, "0.3", "1.0") }
func (f form) binding() string { return either(f.rest, "HTTP+JSON", "JSONRPC") }
func (f form) String() string {
	return f.version() + " " + f.binding() + either(f.streaming, " streaming", "")
}

func current(f form) bool   { return !f.old }
func rpc(f form) bool       { return !f.rest }
func streaming(f form) bool { return f.streaming }
func blocking(f form) bool  { return !f.streaming }

// taskID stands for the id of the call's task.
const taskID = "TASK-ID"

func quoted(words string) string { return string(must(json.Marshal(words))) }
func encoded(content string) string {
	return base64.StdEncoding.EncodeToString([]byte(content))
}

func text(words string) string { return `{"text":` + quoted(words) + `}` }
func thought(words string) string {
	return `{"text":` + quoted(words) + `,"metadata":{"adk_thought":true}}`
}
func data(value string) string { return `{"data":` + value + `}` }
func file(mediaType, content string) string {
	return fmt.Sprintf(`{"raw":%q,"mediaType":%q}`, encoded(content), mediaType)
}

func message(role string, parts ...string) string {
	return `{"messageId":"m","role":"ROLE_` + role + `","parts":[` + strings.Join(parts, ",") + `]}`
}

func said(words string) string { return message("AGENT", text(words)) }

func artifact(id string, parts ...string) string {
	return `{"artifactId":"` + id + `","parts":[` + strings.Join(parts, ",") + `]}`
}

func taskStatus(state, message string) string {
	return `{"state":"TASK_STATE_` + state + `"` + either(message == "", "", `,"message":`+message) + `}`
}

// task is a result. members are further members of the task, or empty.
func task(state, message, members string) string {
	return `{"task":{"id":"` + taskID + `","contextId":"c","status":` + taskStatus(state, message) + either(members == "", "", ","+members) + `}}`
}

func artifacts(list ...string) string { return `"artifacts":[` + strings.Join(list, ",") + `]` }
func completed(parts ...string) string {
	return task("COMPLETED", "", artifacts(artifact("a", parts...)))
}

func update(state, message string) string {
	return `{"statusUpdate":{"taskId":"` + taskID + `","contextId":"c","status":` + taskStatus(state, message) + `}}`
}

func chunk(id string, appended bool, parts ...string) string {
	return fmt.Sprintf(`{"artifactUpdate":{"taskId":%q,"contextId":"c","append":%t,"artifact":%s}}`, taskID, appended, artifact(id, parts...))
}

var (
	hello   = completed(text("Hello"))
	opened  = task("WORKING", "", "")
	ended   = update("COMPLETED", "")
	answers = says(hello)
	working = says(opened)
)

// answer completes the task with these parts.
func answer(parts ...string) []step { return does(says(completed(parts...))) }

// streams opens a task, sends the events and completes it.
func streams(events ...string) []step {
	return does(says(append(append([]string{opened}, events...), ended)...))
}

type object = map[string]any

var kinds = map[string]string{"task": "task", "message": "message", "statusUpdate": "status-update", "artifactUpdate": "artifact-update"}

// reply puts a 1.0 result into the call's form. It shares no code with the product.
func (c *call) reply(result string) string {
	var wrapper map[string]object
	if err := json.Unmarshal([]byte(strings.ReplaceAll(result, taskID, c.key)), &wrapper); err != nil {
		panic(err)
	}
	var value any = wrapper
	for name, inner := range wrapper {
		if c.old {
			c.downgrade(inner)
		}
		if c.old && !c.rest {
			inner["kind"], value = kinds[name], inner
		} else if c.poll || c.cancel {
			value = inner
		}
	}
	wire := string(must(json.Marshal(value, json.Deterministic(true))))
	return either(c.rest, wire, fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"result":%s}`, c.rpcID, wire))
}

func (f form) downgrade(value any) {
	list, _ := value.([]any)
	for _, item := range list {
		f.downgrade(item)
	}
	members, _ := value.(object)
	for _, name := range []string{"status", "message", "history", "artifact", "artifacts"} {
		if members[name] != nil {
			f.downgrade(members[name])
		}
	}
	parts, _ := members["parts"].([]any)
	for _, part := range parts {
		f.downgradePart(part.(object))
	}
	state, _ := members["state"].(string)
	role, _ := members["role"].(string)
	switch {
	case f.rest && role != "":
		members["content"] = parts
		delete(members, "parts")
	case f.rest && state != "":
		members["state"] = strings.Replace(state, "CANCELED", "CANCELLED", 1)
	case role != "":
		members["role"], members["kind"] = strings.ToLower(strings.TrimPrefix(role, "ROLE_")), "message"
	case state != "":
		members["state"] = strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(state, "TASK_STATE_")), "_", "-")
	}
}

func (f form) downgradePart(part object) {
	kind := "text"
	switch raw, _ := part["raw"].(string); {
	case raw != "":
		kind, part["file"] = "file", object{either(f.rest, "fileWithBytes", "bytes"): either(f.rest, encoded(raw), raw), "mimeType": part["mediaType"]}
	case part["url"] != nil:
		kind, part["file"] = "file", object{either(f.rest, "fileWithUri", "uri"): part["url"], "mimeType": part["mediaType"]}
	case part["data"] != nil:
		kind, part["data"] = "data", either[any](f.rest, object{"data": part["data"]}, part["data"])
	}
	for _, name := range []string{"raw", "url", "mediaType"} {
		delete(part, name)
	}
	if !f.rest {
		part["kind"] = kind
	}
}
