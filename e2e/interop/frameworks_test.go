package interop

import (
	"slices"
	"strings"

	"suncly/e2e/internal/lab"
)

// A framework is one agent of the lab.
type framework struct {
	lab.Agent
	title, variant string
	// library is the package whose pinned version the table shows.
	library string
	// sdk marks an agent written on a bare SDK, with a model loop and an executor of its own.
	sdk        bool
	interfaces []binding
	// blockingOnly marks a card that does not declare streaming.
	blockingOnly bool
	quirks       []quirk
}

// binding is an interface of an agent, in the words of the flags that choose it.
type binding struct{ name, version, dialect string }

var (
	jsonRPC1  = binding{name: "jsonrpc", version: "1.0"}
	rest1     = binding{name: "http+json", version: "1.0"}
	grpc1     = binding{name: "grpc", version: "1.0"}
	jsonRPC0  = binding{name: "jsonrpc", version: "0.3"}
	rest0     = binding{name: "http+json", version: "0.3"}
	rest0JS   = binding{name: "http+json", version: "0.3", dialect: "js"}
	rest0Java = binding{name: "http+json", version: "0.3", dialect: "java"}
)

const blocking, streaming = "blocking", "streaming"

// A quirk is something that the framework does on the wire, and that deserves another outcome than the scenario's.
// A field left empty stands for all, and the first quirk that fits counts.
type quirk struct {
	scenario, mode string
	over           []binding
	want           outcome
}

// needsDialect is for an SDK that cannot read a file in the default dialect. That is not the agent's fault.
var needsDialect = quirk{scenario: "file in", over: []binding{rest0}, want: inconclusive("reached", "contains")}

var frameworks = []framework{
	{
		Agent: lab.Agent{Name: "python-1"}, title: "Python SDK", library: "a2a-sdk", sdk: true,
		interfaces: []binding{jsonRPC1, rest1, grpc1, jsonRPC0, rest0},
	},
	{
		Agent: lab.Agent{Name: "python-0.3"}, title: "Python SDK", library: "a2a-sdk", sdk: true,
		interfaces: []binding{jsonRPC0, rest0},
		// An exception breaks the stream and leaves the task at work for ever.
		quirks: []quirk{{scenario: "throws", mode: streaming, want: fails("latency_limit")}},
	},
	{
		Agent: lab.Agent{Name: "js-1", Language: lab.JavaScript},
		title: "JavaScript SDK", library: "@a2a-js/sdk", sdk: true,
		interfaces: []binding{jsonRPC1, rest1, grpc1, jsonRPC0, rest0, rest0JS},
		quirks:     []quirk{needsDialect},
	},
	{
		Agent: lab.Agent{Name: "js-0.3", Language: lab.JavaScript},
		title: "JavaScript SDK", library: "@a2a-js/sdk", sdk: true,
		interfaces: []binding{jsonRPC0, rest0, rest0JS},
		quirks: []quirk{
			needsDialect,
			// An exception is reported under a new task id.
			{scenario: "throws", mode: streaming, want: fails("well_formed")},
		},
	},
	{
		Agent: lab.Agent{Name: "java", Language: lab.Java}, title: "Java SDK", library: "a2a.version", sdk: true,
		interfaces: []binding{jsonRPC0, rest0, rest0Java},
		quirks: []quirk{
			needsDialect,
			// The file's media type is left out.
			{scenario: "file out", over: []binding{rest0, rest0Java}, want: inconclusive("output_modes")},
			// The error's text is put into JSON without escaping.
			{scenario: "throws", over: []binding{rest0, rest0Java}, mode: streaming, want: fails("well_formed")},
		},
	},
	{
		Agent: lab.Agent{Name: "adk", Script: []string{"adk_agent.py"}},
		title: "Google ADK", library: "google-adk", interfaces: []binding{jsonRPC1},
	},
	{
		Agent: lab.Agent{Name: "adk-new-executor", Folder: "adk", Script: []string{"adk_agent.py", "--new-executor"}},
		title: "Google ADK", variant: "new executor", library: "google-adk", interfaces: []binding{jsonRPC1},
	},
	{
		Agent: lab.Agent{Name: "adk-1", Script: []string{"adk_agent.py"}},
		title: "Google ADK", library: "google-adk", interfaces: []binding{jsonRPC0}, blockingOnly: true,
	},
	{Agent: lab.Agent{Name: "strands"}, title: "Strands", library: "strands-agents", interfaces: []binding{jsonRPC0}},
	{
		Agent: lab.Agent{
			Name: "strands-compliant", Folder: "strands", Script: []string{"agent.py", "--compliant-streaming"},
		},
		title: "Strands", variant: "compliant streaming", library: "strands-agents", interfaces: []binding{jsonRPC0},
	},
	{
		Agent: lab.Agent{Name: "pydantic-ai"}, title: "Pydantic AI", library: "pydantic-ai-slim",
		interfaces: []binding{jsonRPC1},
	},
	{
		Agent: lab.Agent{Name: "crewai"}, title: "CrewAI", library: "crewai", interfaces: []binding{jsonRPC0},
		quirks: []quirk{
			// The model is shown neither the earlier turns nor the file.
			{scenario: "follow-up", want: fails("contains")},
			{scenario: "file in", want: fails("contains")},
		},
	},
	{
		// The server derives the id in this path from the graph's name.
		Agent: lab.Agent{
			Name: "langgraph", CardPath: "/a2a/ddb774be-f872-588c-a927-ff6b2f34c8c5/.well-known/agent-card.json",
		},
		title: "LangGraph server", library: "langgraph-api", interfaces: []binding{jsonRPC1},
		quirks: []quirk{
			// The card declares no images, and the server refuses this one.
			{scenario: "file in", want: inconclusive("reached")},
			// After its first event, a 1.0 stream goes on in the shape of 0.3.
			{mode: streaming, want: inconclusive("reached")},
		},
	},
}

func (b binding) String() string {
	return strings.TrimSpace(b.version + " " + b.name + " " + b.dialect)
}

func (f framework) modes() []string {
	if f.blockingOnly {
		return []string{blocking}
	}
	return []string{blocking, streaming}
}

func (f framework) scenarios() []scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.sdkOnly && !f.sdk })
}

// expected is the outcome of one cell.
func (f framework) expected(s scenario, over binding, mode string) outcome {
	fits := func(pattern, value string) bool { return pattern == "" || pattern == value }
	for _, q := range f.quirks {
		if fits(q.scenario, s.name) && fits(q.mode, mode) && (q.over == nil || slices.Contains(q.over, over)) {
			return q.want
		}
	}
	return s.want
}
