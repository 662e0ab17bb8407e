package checks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/a2a"
	"suncly/internal/contract/criteria"
	"suncly/internal/rules/answer"
)

// symptom is a way in which a fault comes dressed as an answer. Each is about the whole output, so that an answer that
// only speaks of errors has none.
type symptom struct {
	looksLike string
	shownBy   func(output string) bool
}

var (
	stackTrace   = &symptom{"a stack trace", isOnlyTrace}
	errorMessage = &symptom{"an error message", isErrorMessage}
	symptoms     = []*symptom{
		stackTrace, errorMessage,
		{"a program's empty or unprinted value", func(output string) bool {
			return len(output) <= maxErrorBytes && unprinted.MatchString(output)
		}},
		{"a tool call that nothing ran", isToolMarkup},
	}
)

// oneFence is an output that is a single block of code.
var oneFence = regexp.MustCompile("(?s)^```(?:json|text|xml|python|pytb|console|log)?\n(.*?)\n?```$")

func symptomOf(output string) *symptom {
	output = strings.TrimSpace(answer.Readable(output))
	if strings.HasPrefix(output, "```") && strings.Count(output, "```") == 2 {
		output = strings.TrimSpace(oneFence.ReplaceAllString(output, "$1"))
	}
	// A data part, or a framework that encodes twice, wraps the text in a JSON string or in an object's only member.
	value := jsontext.Value(output)
	if members := answer.ReadObject(value); len(members) == 1 {
		value = members.First("result", "response", "output", "text", "content", "message", "answer")
	}
	if value.Kind() == '"' {
		if inner, err := jsontext.AppendUnquote(nil, value); err == nil {
			output = strings.TrimSpace(string(inner))
		}
	}
	if i := slices.IndexFunc(symptoms, func(s *symptom) bool { return output != "" && s.shownBy(output) }); i >= 0 {
		return symptoms[i]
	}
	return nil
}

const (
	httpFailure = `(?:too many requests|internal server error|bad gateway|service (?:temporarily )?unavailable|` +
		`gateway time-?out|unauthori[sz]ed|forbidden)`
	// announcement is how a handler opens the text of an exception that it caught.
	announcement = `(?:(?:i'm sorry|sorry|oops|i apologi[sz]e|apologies)[,.!]? (?:but )?)?` +
		`(?:(?:an? )?(?:unexpected |internal |unknown )?(?:error|exception) (?:has )?occurred|something went wrong|` +
		`(?:i|we)(?:'ve| have)? (?:encountered|ran into|hit) an? (?:unexpected |internal )?error|there was an error)`
	whileWorking = `(?: (?:while |when |during )?(?:trying to )?` +
		`(?:process|handl|generat|execut|call|runn?)\w*[\w ]{0,40})?`
	tryAgain = `[.!]?(?: please (?:try again|retry|contact|check|wait)[^\n]*)?$`
)

var (
	// machineError opens as only a library or a server words it.
	machineError = regexp.MustCompile(`^(?:` +
		`Error code: \d{3}(?: - |$)|[45]\d\d [A-Z_]{6,}(?:[.:] |$)|[45]\d\d (?:Client|Server) Error: |` +
		`(?:Uncaught |Unhandled )?(?:[\w$]+\.)*[A-Z]\w*(?:Error|Exception)(?:: |\(|$)|panic: |rpc error: |\[Errno -?\d+\] |` +
		`(?:Client|Server) error '[45]\d\d |An error occurred \(\w+\) when calling|status_code: [45]\d\d, |` +
		`'\w+' object (?:has no attribute|is not (?:subscriptable|iterable|callable))[ '\w]*$|` +
		`Cannot read propert(?:y|ies) [^\n]*of (?:undefined|null)|HTTPS?ConnectionPool\(|` +
		`(?is:(?:<!doctype html>\s*)?<html.{0,200}<title>(?:[45]\d\d )?` + httpFailure + `))`)
	// outageNotice is a whole answer that says only that the agent broke.
	outageNotice = regexp.MustCompile(`(?i)^(?:(?:error|failed)\W{1,3})?(?:not implemented|` +
		`(?:(?:(?:internal|unexpected|unknown|server|agent|model|llm) )?error|` + announcement + `)` + whileWorking + `|` +
		`(?:http(?:/1\.1| error)? )?(?:[45]\d\d:? )?` + httpFailure + `|connection (?:error|refused)|fetch failed|` +
		`(?:the )?request timed out|(?:api )?(?:rate limit|quota) (?:exceeded|reached)(?: for [^\n]*)?|` +
		`you(?: have|'ve)? exceeded your (?:current )?quota[^\n]*|resource has been exhausted[^\n]*|` +
		`your credit balance is too low[^\n]*|(?:the model is )?overloaded|authentication (?:is )?(?:required|failed)|` +
		`(?:invalid|incorrect|missing) api[ _]key(?: provided[^\n]*)?|` +
		`agent stopped due to (?:iteration limit|max iterations)[^\n]*|sorry, need more steps to process this request|` +
		`we are unable to process your request at the moment)` + tryAgain)
	// labelledError is not enough by itself: "Payment failed: …" is an answer.
	labelledError = regexp.MustCompile(`(?i)^(?:\W{0,3}(?:` + announcement + `|(?:[\w-]+ ){0,3}` +
		`(?:error|exception|failed))(?: [\w'-]+){0,6}\]?[:.] ?|\[error\] )`)
	technicalWords = regexp.MustCompile(`(?i:quota|rate.?limit|timed? ?out|connection|api.?key|unauthori[sz]ed|` +
		`(?:code|status|http)\W{1,3}[45]\d\d\b|` + httpFailure + `|overloaded|context (?:length|window|deadline)|` +
		`no attribute|is not (?:defined|a function)|undefined|errno|out of (?:range|memory)|division by zero|` +
		`(?:model|llm|upstream)[^\n]{0,40}(?:not found|unavailable|failed))|^[45]\d\d\b|NoneType|\bE(?:CONN|NOTFOUND)|` +
		`[a-z](?:Error|Exception)\b|^'\w+'$`)
	// explains marks an answer that is about an error.
	explains = regexp.MustCompile(`(?i)\b(?:means|indicates|tells you|(?:happens|occurs|appears) (?:when|because|if)|` +
		`is (?:raised|thrown|caused|returned|what)|to (?:fix|resolve|avoid) (?:it|this|that)|` +
		`you can fix|the (?:fix|cause) is|` +
		`you(?:'re| are) (?:trying|passing|calling)|(?:this|that) is because)\b`)
)

// errorClues spare most answers two slow patterns: whatever outageNotice or labelledError matches has one of them.
var errorClues = strings.Fields("error exception failed wrong implemented request gateway unavailable unauthori " +
	"forbidden connection limit quota exhausted balance overloaded authentication key iterations")

// maxErrorMessageBytes is room for a provider's error with its JSON details.
const maxErrorMessageBytes = 4000

func isErrorMessage(output string) bool {
	if len(output) > maxErrorMessageBytes {
		return false
	}
	if members := answer.ReadObject(jsontext.Value(output)); members != nil {
		return isErrorObject(members)
	}
	if machineError.MatchString(output) {
		return !explains.MatchString(output)
	}
	if !containsAny(answer.Fold(output, true), errorClues) {
		return false
	} else if outageNotice.MatchString(output) {
		return true
	}
	label := labelledError.FindString(output)
	if label == "" || explains.MatchString(output) || strings.Contains(output, "\n\n") {
		return false
	}
	cause := output[len(label):]
	if label = strings.TrimSpace(label); technicalWords.MatchString(cause) {
		return true
	}
	// A bare "Error:" may open a proofreader's sentence, and an exception's text seldom ends like one.
	if strings.EqualFold(label, "error:") || strings.EqualFold(label, "exception:") {
		return !strings.ContainsAny(output[len(output)-1:], ".!?")
	}
	announced, isLabel := strings.CutSuffix(label, ":")
	return isLabel && outageNotice.MatchString(announced)
}

func isErrorObject(members answer.Object) bool {
	cause := members["error"]
	stated := len(answer.ReadObject(cause)) > 0 || members.Text("error") != "" || cause.Kind() == 't' ||
		(cause == nil && len(members) > 1 && members.Text("status") == "error")
	return stated && members.HasOnly("error", "type", "status", "statusCode", "status_code", "code", "message",
		"error_message", "detail", "details", "success", "ok", "request_id", "jsonrpc", "id", "traceback", "stack")
}

var unprinted = regexp.MustCompile(`^(?:None|null|NULL|undefined|NaN|nil|<nil>|\{\}|""|` +
	`(?:\[object \w+\],?)+|Promise \{ <pending> \}|<[\w.<> ]+ at 0x[0-9a-fA-F]+>|` +
	`(?:[a-z]\w*\.)+[A-Z][\w$]*@[0-9a-f]{4,8}|` +
	`System\.[\w.]+` + "`" + `\d\[.*\]|\{\{ ?[\w.]+ ?\}\}|\$\{[\w.]+\}|content=(?:''|"") additional_kwargs=.*|` +
	`(?i:[(\[]?(?:no|empty) (?:response|output|content)` +
	`(?: (?:was )?(?:generated|received|from (?:the )?(?:agent|model)))?` +
	`\.?[)\]]?))$`)

// toolMarkup runs from where a model began to call a tool to the end of the output.
var toolMarkup = regexp.MustCompile(`(?s)(?:^|\n|[.:!] ?)\s*(?:` +
	`<(?:\w+:)?(?:tool_calls?|function_calls?|tool_use|tool_code|invoke|function=[\w.-]+)[ >]\s*` +
	`(?:.*[>}\])]|[{\[][^<]*)|` +
	`(?:\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_calls?\w*\|>|<\|tool▁calls▁begin\|>|<\|channel\|>commentary to=).*|` +
	"```tool_(?:code|call)\n[^`]*(?:```)?|" + `Action: [\w.-]+\s*\nAction Input: [^\n]*)$`)

// maxToolLeadBytes is room for a sentence such as "Let me look that up."
const maxToolLeadBytes = 300

func isToolMarkup(output string) bool {
	if value := jsontext.Value(strings.Trim(output, "[] \n")); value.Kind() == '{' {
		call := answer.ReadObject(value)
		return call.First("tool_calls", "function_call") != nil && call.HasOnly("tool_calls", "function_call", "role") ||
			(call.Text("name") != "" && call.First("arguments", "parameters") != nil &&
				call.HasOnly("name", "arguments", "parameters", "type", "id"))
	}
	if start := output[:min(len(output), 2*maxToolLeadBytes)]; !strings.ContainsAny(start, "<[`") &&
		!strings.Contains(start, "Action: ") {
		return false
	}
	at := toolMarkup.FindStringIndex(output)
	return at != nil && at[0] <= maxToolLeadBytes && !showsOne.MatchString(output[:at[0]])
}

// faultWords in a criterion show that its author had a fault's text in mind.
var faultWords = regexp.MustCompile(`(?i)error|exception|traceback|panic|fail|quota|limit|timed? ?out|unauthori|` +
	`\b(?:[45]\d\d|none|null|nil|nan|undefined)\b|tool|function|arguments|parameters|\[object`)

// unexpectedFault looks at an output that is to be taken for an answer. A task that is expected to fail may say why,
// but an outage is no refusal.
func (t *turn) unexpectedFault() *symptom {
	mayFail := slices.Contains([]a2a.State{a2a.Failed, a2a.Rejected, a2a.Canceled, a2a.AuthRequired}, t.State())
	if t.Ending != a2a.Answered || (mayFail && t.judge.probe == nil && !t.Criteria.Refuses) ||
		slices.ContainsFunc(t.Output.Parts, func(part answer.Part) bool { return part.Opaque }) {
		return nil
	}
	found := symptomOf(t.Output.Text)
	if found == nil || t.expects(t.Output.Text, faultWords.MatchString) ||
		(found == errorMessage && t.Criteria.Refuses && t.wordsRefusal(t.Output.Text)) {
		return nil
	}
	return found
}

// expects reports whether the criteria hold, and ask for this very kind of output: by the words that they use, or by
// spelling out at least half of it. An order number that is also in a stack trace does not make the trace expected.
func (t *turn) expects(output string, namesIt func(wanted string) bool) bool {
	wanted, spelled := t.Criteria.Wanted(), 0
	for _, words := range wanted {
		if strings.Contains(answer.Fold(output, true), answer.Fold(strings.Trim(words, "^$"), true)) {
			spelled += len(words)
		}
	}
	if t.Criteria.Equals == nil && 2*spelled < len(output) && !slices.ContainsFunc(wanted, namesIt) {
		return false
	}
	return !slices.ContainsFunc(t.compiled.JudgeWanted(t.subject()), func(result criteria.Result) bool {
		return result.Holds == answer.No
	})
}

func (t *turn) ruleOnFault() criteria.Ruling {
	hint := "look at the agent's log; if this is the right answer, say so with equals or contains"
	if t.fault == errorMessage {
		hint = cmp.Or(hintForError(t.Output.Text), hint)
	}
	return criteria.Unsure("it looks like " + t.fault.looksLike + ": " + answer.Quote(t.Output.Text)).WithHint(hint)
}
