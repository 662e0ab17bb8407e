// Package model tries Suncly on a real language model: as the judge, as the drafter, and inside a lab agent. Its
// tests need the build tag "model"; docs/model-judge.md has their settings and their results.
package model

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"suncly/e2e/rig"
)

const (
	urlVariable        = "SUNCLY_TEST_MODEL_URL"
	idVariable         = "SUNCLY_TEST_MODEL_ID"
	fileVariable       = "SUNCLY_TEST_MODEL_FILE"
	repositoryVariable = "SUNCLY_TEST_MODEL_REPOSITORY"
	threadsVariable    = "SUNCLY_TEST_MODEL_THREADS"
	keyVariable        = "SUNCLY_JUDGE_MODEL_KEY"

	defaultRepository = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

	// ReplyTimeout allows for a slow processor that is busy with other work.
	ReplyTimeout = 15 * time.Minute
	// replyTokens is several times a sound reply, and soon ends one that repeats itself.
	replyTokens = 160
)

// Server is a model behind the Chat Completions API.
type Server struct {
	// URL ends before /chat/completions.
	URL, ID string

	key string
	// process is nil for a server that the user runs.
	process *rig.Process
}

// StartServer runs llama.cpp's server on loopback, unless the environment names a server to use.
func StartServer() (*Server, error) {
	if address, id := os.Getenv(urlVariable), os.Getenv(idVariable); address != "" || id != "" {
		if address == "" || id == "" {
			return nil, fmt.Errorf("set both %s and %s, or neither", urlVariable, idVariable)
		}
		return &Server{URL: strings.TrimSuffix(address, "/"), ID: id, key: os.Getenv(keyVariable)}, nil
	}
	folder, err := openCache()
	if err != nil {
		return nil, err
	}
	program, err := folder.program("llama-server")
	if err != nil {
		return nil, err
	}
	file := os.Getenv(fileVariable)
	if file == "" {
		if file, err = folder.weights(cmp.Or(os.Getenv(repositoryVariable), defaultRepository)); err != nil {
			return nil, err
		}
	}
	return startLlama(program, file)
}

func startLlama(program, file string) (*Server, error) {
	port, err := rig.FreePort()
	if err != nil {
		return nil, err
	}
	s := &Server{URL: fmt.Sprintf("http://127.0.0.1:%d/v1", port), ID: strings.TrimSuffix(filepath.Base(file), ".gguf")}
	threads := cmp.Or(os.Getenv(threadsVariable), strconv.Itoa(runtime.NumCPU()))
	// One slot answers in turn, so no reply depends on its neighbours. The cache keeps each role's system prompt.
	s.process, err = rig.Start("nice", rig.Env("MKL_NUM_THREADS="+threads, "OMP_NUM_THREADS="+threads),
		"-n", "19", program, "--model", file, "--alias", s.ID, "--host", "127.0.0.1", "--port", strconv.Itoa(port),
		"--threads", threads, "--ctx-size", "4096", "--parallel", "1", "--cache-ram", "1024", "--offline")
	if err != nil {
		return nil, err
	}
	if err := rig.Until(s.settled); err != nil || !s.process.Running() {
		s.process.Kill()
		return nil, fmt.Errorf("%s did not start serving:\n%s", s.process, s.process.Tail())
	}
	return s, nil
}

// settled is nil once the server has loaded its model, or has ended.
func (s *Server) settled() error {
	if !s.process.Running() {
		return nil
	}
	reply, err := http.Get(s.URL + "/health")
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP %d", reply.StatusCode)
	}
	return nil
}

// Stop ends a server that StartServer ran, and returns the processor time that it took.
func (s *Server) Stop() time.Duration {
	if s.process == nil {
		return 0
	}
	s.process.Kill()
	usage := s.process.Wait().Usage
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// JudgeFlags name this model to suncly.
func (s *Server) JudgeFlags() []string {
	return []string{
		"--judge-url", s.URL, "--judge-model", s.ID, "--judge-concurrency", "1",
		"--judge-timeout", ReplyTimeout.String(), "--judge-max-tokens", strconv.Itoa(replyTokens),
	}
}

// JudgeEnv goes with JudgeFlags.
func (s *Server) JudgeEnv() string { return keyVariable + "=" + s.key }

// ClientEnv names this server to OpenAI's clients, which want a key even where the server does not.
func (s *Server) ClientEnv() []string {
	return []string{"OPENAI_BASE_URL=" + s.URL, "OPENAI_API_KEY=" + cmp.Or(s.key, "unused")}
}
