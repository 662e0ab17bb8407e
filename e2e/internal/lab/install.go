package lab

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"suncly/internal/testkit/expect"
)

// The paths are those seen from a test of any package in e2e/.
const (
	sourceDir = "../interop/agents"
	// CacheDir keeps the installed agents between runs.
	CacheDir = "../interop/.cache"
)

const uvVersion = "0.13.15"

// install copies the agent into its folder of the cache, installs its packages, and returns the folder and the
// command that starts the agent there.
func install(t *testing.T, a Agent) (dir string, command []string) {
	dir, err := filepath.Abs(filepath.Join(CacheDir, a.sources()))
	expect.OK(t, err)
	expect.OK(t, os.MkdirAll(dir, 0o755))
	run(t, ".", "cp", "-R", sourceDir+"/shared/.", sourceDir+"/"+a.sources()+"/.", dir)
	switch a.Language {
	case Python:
		once(t, dir, a.lockFile(), func() {
			uv := installUV(t)
			run(t, dir, uv, "venv", "--clear", "--no-python-downloads", "--python", "python3", ".venv")
			run(t, dir, uv, "pip", "sync", "--cache-dir", "../uv-cache", "--python", ".venv", a.lockFile())
		})
		if a.Script == nil {
			a.Script = []string{"agent.py"}
		}
		return dir, append([]string{filepath.Join(dir, ".venv/bin/python")}, a.Script...)
	case JavaScript:
		once(t, dir, a.lockFile(), func() {
			run(t, dir, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
		})
		return dir, []string{"node", "agent.js"}
	default:
		run(t, dir, "mvn", "--batch-mode", "--quiet", "-Dmaven.repo.local=../maven", "package")
		return dir, []string{"java", "-jar", "target/quarkus-app/quarkus-run.jar"}
	}
}

// once skips an installation that has succeeded with the same lock file.
func once(t *testing.T, dir, lockFile string, install func()) {
	lock, err := os.ReadFile(filepath.Join(dir, lockFile))
	expect.OK(t, err)
	stamp := filepath.Join(dir, lockFile+".installed")
	if installed, _ := os.ReadFile(stamp); !bytes.Equal(installed, lock) {
		expect.OK(t, os.RemoveAll(stamp))
		install()
		expect.OK(t, os.WriteFile(stamp, lock, 0o644))
	}
}

// installUV provides uv, which installs these packages in a fraction of pip's time.
func installUV(t *testing.T) string {
	dir, err := filepath.Abs(filepath.Join(CacheDir, "uv-"+uvVersion))
	expect.OK(t, err)
	uv := filepath.Join(dir, "bin/uv")
	if _, err := os.Stat(uv); err != nil {
		run(t, ".", "python3", "-m", "venv", dir)
		run(t, ".", filepath.Join(dir, "bin/pip"), "install", "uv=="+uvVersion)
	}
	return uv
}

// run keeps the caller's environment, which says how to reach the registries.
func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("this agent needs %s: install it, or leave the agent out of FRAMEWORKS", program)
	}
	command := exec.CommandContext(t.Context(), "nice", append([]string{program}, args...)...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}
