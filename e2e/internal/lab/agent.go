// Package lab installs and starts the agents of e2e/interop/agents.
package lab

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"suncly/e2e/rig"
	"suncly/internal/testkit/expect"
)

// Agent is a program of the lab.
type Agent struct {
	Name     string
	Language Language
	// Folder has its sources and lock file, where that is not its name.
	Folder string
	// Script is the Python file to run with its arguments, where that is not agent.py.
	Script []string
	// CardPath is needed where the card is not at the root's well-known path.
	CardPath string
}

// Language says how an agent is installed and started.
type Language int

// The languages.
const (
	Python Language = iota
	JavaScript
	Java
)

func (a Agent) sources() string { return cmp.Or(a.Folder, a.Name) }

func (a Agent) lockFile() string {
	return [...]string{Python: "requirements.txt", JavaScript: "package-lock.json", Java: "pom.xml"}[a.Language]
}

// LockPath is the file that pins every package that the agent needs.
func (a Agent) LockPath() string { return filepath.Join(sourceDir, a.sources(), a.lockFile()) }

// offline turns off what the frameworks would fetch or report.
var offline = []string{
	"DO_NOT_TRACK=1",
	"OTEL_SDK_DISABLED=true",
	"LITELLM_LOCAL_MODEL_COST_MAP=True",
	"CREWAI_DISABLE_TELEMETRY=true",
	"CREWAI_DISABLE_VERSION_CHECK=true",
	"CREWAI_TRACING_ENABLED=false",
	"LANGSMITH_TRACING=false",
	"LANGGRAPH_CLI_NO_ANALYTICS=1",
	"LANGGRAPH_NO_VERSION_CHECK=true",
	"AWS_EC2_METADATA_DISABLED=true",
}

// Start runs the agent until the test ends, and returns the URL of its card. settings join its environment, and name
// its model as OpenAI's clients expect.
func (a Agent) Start(t *testing.T, settings ...string) string {
	dir, command := install(t, a)
	// The proxy forwards nothing. It shows a call that the settings above have missed.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the agent tried to call %s: turn that off", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	port, err := rig.FreePort()
	expect.OK(t, err)
	grpcPort, err := rig.FreePort()
	expect.OK(t, err)

	env := rig.Env(slices.Concat(offline, []string{
		"HOME=" + t.TempDir(), fmt.Sprint("PORT=", port), fmt.Sprint("GRPC_PORT=", grpcPort),
		"http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "no_proxy=127.0.0.1,localhost",
	}, settings)...)
	agent, err := rig.Command{Binary: command[0], Args: command[1:], Env: env, Dir: dir}.Start()
	expect.OK(t, err)
	t.Cleanup(func() {
		agent.Kill()
		expect.OK(t, os.WriteFile(filepath.Join(dir, a.Name+".log"), []byte(agent.Stdout()+agent.Stderr()), 0o644))
	})

	address := fmt.Sprint("127.0.0.1:", port)
	err = rig.Until(func() error {
		connection, err := net.Dial("tcp", address)
		if err == nil {
			return connection.Close()
		} else if !agent.Running() {
			t.Fatalf("the agent ended before it listened:\n%s", agent.Tail())
		}
		return err
	})
	expect.OK(t, err)
	return "http://" + address + a.CardPath
}
