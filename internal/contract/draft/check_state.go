package draft

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/a2a"
	"suncly/internal/base/limits"
	"suncly/internal/base/plain"
	"suncly/internal/base/userfile"
	"suncly/internal/contract"
	"suncly/internal/contract/placeholder"
)

// The limits of one test case. They keep its job within a queue message, and its input small once it is filled.
const (
	maxTags         = 32
	maxCaptures     = 20
	maxAfter        = 10
	maxPlaceholders = 1000
	maxPatternBytes = 1024
)

func checkLabels(testCase contract.TestCase) *problem {
	if len(testCase.Name) > limits.NameBytes {
		return problemAt("/name", "put the rest in note", "the name is longer than the limit of %d bytes",
			limits.NameBytes)
	}
	if len(testCase.Tags) > maxTags {
		return problemAt("/tags", "keep fewer", "%d tags are more than the limit of %d", len(testCase.Tags), maxTags)
	}
	for _, tag := range testCase.Tags {
		if isBlank(tag) || len(tag) > limits.NameBytes {
			return problemAt("/tags", "write a word or two", "a tag must have from 1 to %d bytes", limits.NameBytes)
		}
	}
	return nil
}

// checkPlaceholders refuses a placeholder that would have no value when it is needed. isColumn knows the names that
// have theirs before a try begins.
func checkPlaceholders(testCase contract.TestCase, isColumn func(name string) bool) (found *problem) {
	if !testCase.Templated {
		return nil
	}
	// A value is captured from the answer that ends the agent's questions.
	usableFrom := map[string]int{}
	for i, turn := range testCase.AllTurns() {
		for name := range turn.Capture {
			usableFrom[name] = i + 1
		}
	}
	known := append(slices.Sorted(maps.Keys(usableFrom)), placeholder.RunID)
	for _, name := range known {
		if isColumn(name) {
			return problemAt("", "rename one of the two", "%s is both a column and a value of the try", quoted(name))
		}
	}
	uses := 0
	testCase.MapText(func(text string, at contract.Place) string {
		uses += strings.Count(text, "{{")
		for _, written := range placeholder.Names(text) {
			name, asPattern := contract.CutModifier(written)
			switch first, captured := usableFrom[name]; {
			case found != nil:
			case asPattern && (at.Syntax != contract.SyntaxPattern || !isColumn(name)):
				found = problemAt(at.Pointer, "remove "+contract.AsPattern,
					"only a dataset's column, in a pattern, can be read as a pattern, and not %s", quoted(name))
			case captured && at.Turn < first:
				found = problemAt(at.Pointer, "use it in a later turn that is always sent, or in after",
					"{{%s}} is used before it is captured", name)
			case captured && at.Syntax == contract.SyntaxStatement:
				found = problemAt(at.Pointer, "word it without the value; the model sees the whole conversation",
					"{{%s}} comes from the agent, which must not write what a model judges it by", name)
			case !captured && name != placeholder.RunID && !isColumn(name):
				found = unknownPlaceholder(at.Pointer, name, known)
			}
		}
		return text
	})
	if found == nil && uses > maxPlaceholders {
		return problemAt("", "use fewer", "%d placeholders are more than the limit of %d", uses, maxPlaceholders)
	}
	return found
}

func unknownPlaceholder(pointer, name string, known []string) *problem {
	found := problemAt(pointer,
		"the placeholders here are "+joined(known)+"; to send two braces as they are, write {{{{",
		"unknown placeholder {{%s}}", plain.Line(plain.Clip(name, 100)))
	if likely := userfile.Likely(name, known); likely != "" {
		found.message += "; did you mean {{" + likely + "}}?"
	}
	return found
}

// checkState is for a test case whose placeholders are filled.
func checkState(testCase contract.TestCase, format int) *problem {
	captured := map[string]bool{}
	for i, turn := range testCase.AllTurns() {
		var found *problem
		switch {
		case turn.IfAsked || turn.Question != "":
			found = checkCondition(testCase, i)
		case len(turn.Capture) > 0 && format < contract.TemplateFormat:
			found = needsTemplates("/capture")
		case len(turn.Capture) > 0 && testCase.Probe != nil:
			found = problemAt("/capture", "remove it", "a probe captures nothing, since the agent may refuse it")
		default:
			found = checkCaptures(turn.Capture, captured).under("/capture")
		}
		if found != nil {
			return found.inTurn(i)
		}
	}
	if len(testCase.After) > maxAfter {
		return problemAt("/after", "keep fewer", "%d requests are more than the limit of %d", len(testCase.After),
			maxAfter)
	}
	if len(testCase.After) > 0 && testCase.Probe != nil && testCase.Probe.WithoutCredential {
		return problemAt("/after", "remove it", "a probe without the credential cannot read the sandbox's state")
	}
	for i, after := range testCase.After {
		if format < contract.TemplateFormat && (contract.TestCase{After: []contract.After{after}}).HoldsBraces() {
			return needsTemplates(fmt.Sprint("/after/", i))
		}
		if found := checkAfter(after).under("/after/%d", i); found != nil {
			return found
		}
	}
	return nil
}

func needsTemplates(pointer string) *problem {
	return problemAt(pointer, fmt.Sprintf("set suncly_contract_file to %d", contract.TemplateFormat),
		"placeholders do not work in format %d", contract.Format)
}

func checkCondition(testCase contract.TestCase, index int) *problem {
	own, inherited := testCase.Turns[index-1], testCase.AllTurns()[index].Criteria
	switch {
	case !own.IfAsked:
		return problemAt("/question", "add if_asked: true", "only a turn that is sent if asked has a question")
	case testCase.Probe != nil:
		return problemAt("/if_asked", "remove it", "every turn of a probe is sent")
	case own.NewContext || own.Input.TaskID != "":
		return problemAt("/if_asked", "remove new_context and task_id",
			"a reply to a question stays in its conversation")
	case !reflect.ValueOf(own.Criteria).IsZero() || len(own.Capture) > 0:
		return problemAt("",
			"move them to the turn before: they then apply to the answer that ends the agent's questions",
			"a turn that may never be sent takes no criteria and no capture")
	case inherited.FinalState == a2a.InputRequired:
		return problemAt("/if_asked", "remove if_asked, or let the turn before expect the state that follows the reply",
			"the turn before must end in a question, so this one is always sent")
	case own.Question != "":
		return checkPattern(own.Question).under("/question")
	}
	return nil
}

func checkPattern(pattern string) *problem {
	if len(pattern) > maxPatternBytes {
		return problemAt("", "shorten it", "the pattern is longer than the limit of %d bytes", maxPatternBytes)
	}
	found := checkCriteria(contract.After{Matches: []string{pattern}}.Criteria(), false)
	if found != nil {
		found.pointer = ""
	}
	return found
}

const maxCaptureName = 64

var captureName = regexp.MustCompile(`^\pL[\pL\pN_-]*$`)

func checkCaptures(captures contract.Members[contract.Capture], earlier map[string]bool) *problem {
	for _, name := range captures.Keys() {
		var found *problem
		switch capture := captures[name]; {
		case !captureName.MatchString(name) || utf8.RuneCountInString(name) > maxCaptureName:
			found = problemAt("", "use up to 64 letters, digits, _ and -, starting with a letter",
				"%s is no name for a value", quoted(name))
		case earlier[name]:
			found = problemAt("", "give this one another name", "%s is captured twice", quoted(name))
		case len(earlier) == maxCaptures:
			found = problemAt("", "capture fewer", "a test case may capture at most %d values", maxCaptures)
		case (capture.Matches == "") == (capture.Pointer == ""):
			found = problemAt("", `write {matches: 'ORD-\d+'} or {pointer: /id}`, "give either matches or pointer")
		case capture.Matches != "":
			found = checkPattern(capture.Matches).under("/matches")
		case !jsontext.Pointer(capture.Pointer).IsValid() || len(capture.Pointer) > maxPatternBytes:
			found = problemAt("/pointer", "write one such as /order/id", "%s is not a JSON pointer",
				quoted(capture.Pointer))
		}
		if earlier[name] = true; found != nil {
			return found.under("%s", jsontext.Pointer("").AppendToken(name))
		}
	}
	return nil
}

func checkAfter(after contract.After) *problem {
	if _, err := contract.ParsePath(after.Get); err != nil {
		return problemAt("/get", `write a path such as "/orders/{{order}}"`, "%v", err)
	}
	if class := after.Status / 100; after.Status != 0 && class != 2 && class != 4 {
		return problemAt("/status", "expect one such as 200 or 404; a redirect is never followed",
			"%d is no status that tells the sandbox's state", after.Status)
	}
	return checkCriteria(after.Criteria(), false)
}

// jobText is what a runner gets beside the input, as JSON.
func jobText(testCase contract.TestCase) []byte {
	var sent []string
	for _, turn := range testCase.AllTurns() {
		sent = append(sent, turn.Question)
		for _, capture := range turn.Capture {
			sent = append(sent, capture.Matches+capture.Pointer)
		}
	}
	for _, after := range testCase.After {
		sent = append(sent, after.Get)
	}
	text, _ := json.Marshal(strings.Join(sent, "")) // The whole test case has been marshalled before.
	return text[1 : len(text)-1]
}
