// Package credential holds the runner's credentials, and gives each only for the addresses that it is bound to.
// None of its errors quotes a secret.
package credential

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/evidence"
	"suncly/runnerworker/internal/client"
	"suncly/runnerworker/internal/redact"
)

// Vault is safe for concurrent use.
type Vault struct {
	caller      *client.Client
	environment *entry
	path        string
	memory      *memory
	state       atomic.Pointer[state]

	// reloading guards disk.
	reloading sync.Mutex
	disk      *files
}

// state is the credentials file as it was last seen, with the entries of its last good version.
type state struct {
	file    *version
	entries []*entry
}

// Open loads the credential in the environment, bound to allowHosts, and those in the file at path, if there is one.
// caller makes the requests for OAuth2 tokens.
func Open(allowHosts []string, path string, caller *client.Client) (*Vault, error) {
	environment, err := fromEnvironment(allowHosts)
	if err != nil {
		return nil, err
	}
	v := &Vault{caller: caller, environment: environment, path: path, memory: newMemory(), disk: newFiles()}
	if environment != nil {
		v.memory.remember(environment.secrets)
	}
	if path == "" {
		return v, nil
	}
	file := v.disk.version(path)
	specs, err := v.readUnambiguous()
	if err != nil {
		return nil, err
	}
	entries := v.build(specs, nil)
	for _, built := range entries {
		if built.problem != nil {
			return nil, invalidFile(path, built.problem)
		}
	}
	v.state.Store(&state{file, entries})
	return v, nil
}

// readUnambiguous reads the file, and refuses it if some address would have two credentials.
func (v *Vault) readUnambiguous() ([]*entrySpec, error) {
	specs, err := readSpecs(v.disk, v.path)
	if err != nil {
		return nil, err
	}
	for i, spec := range specs {
		rival := ""
		overlaps := func(earlier *entrySpec) bool { return earlier.scope.overlaps(spec.scope) }
		if j := slices.IndexFunc(specs[:i], overlaps); j >= 0 {
			rival = specs[j].label
		} else if v.environment != nil && v.environment.scope.overlaps(spec.scope) {
			rival = v.environment.label
		}
		if rival != "" {
			return nil, fault.Refused("credential_ambiguous", "%s: %s and %s are bound to the same origin or path",
				v.path, rival, spec.label).
				WithHint("give each address one credential: list paths of which none is below another, in any letter case; " +
					"a host with no port stands for all its ports, and one entry can hold several headers")
		}
	}
	return specs, nil
}

// build makes the entries for specs, and has their secrets remembered before any can be sent.
func (v *Vault) build(specs []*entrySpec, previous []*entry) []*entry {
	known := map[string]*entry{}
	for _, old := range previous {
		known[old.spec.identity()] = old
	}
	entries := make([]*entry, len(specs))
	var secrets []redact.Secret
	for i, spec := range specs {
		entries[i] = v.buildEntry(spec, known[spec.identity()])
		secrets = append(secrets, entries[i].secrets...)
	}
	v.memory.remember(secrets)
	return entries
}

func (v *Vault) buildEntry(spec *entrySpec, old *entry) *entry {
	if old != nil && reflect.DeepEqual(old.spec, spec) && old.isCurrent() {
		return old // It keeps its token and its connections.
	}
	next := &entry{label: spec.label, scope: spec.scope, spec: spec}
	err := builder{entry: next, disk: v.disk, folder: filepath.Dir(v.path), caller: v.caller}.build()
	if err == nil {
		return next
	}
	next.problem = fmt.Errorf("%s: %w", spec.label, err)
	// Bad content may be a rotation under way. A file that is gone has been withdrawn.
	_, gone := errors.AsType[unreadableError](err)
	if !gone && !errors.Is(err, health.FileDescriptors) && old != nil && old.problem == nil {
		slog.Warn("keeping the last good credential", "problem", next.problem)
		next.auth, next.tokens, next.problem = old.auth, old.tokens, nil
	}
	return next
}

func (v *Vault) reload(address *url.URL) *state {
	v.reloading.Lock()
	defer v.reloading.Unlock()
	last := v.state.Load()
	if _, current := last.find(address); current {
		return last
	}
	var specs []*entrySpec
	for _, old := range last.entries {
		specs = append(specs, old.spec)
	}
	file := v.disk.version(v.path)
	if file != last.file {
		if fresh, err := v.readUnambiguous(); err == nil {
			specs = fresh
		} else {
			slog.Warn("the changed credentials file is not used", "problem", err)
		}
	}
	next := &state{file, v.build(specs, last.entries)}
	v.state.Store(next)
	return next
}

// find returns the entry for an address, if any, and whether the files that decide this are unchanged.
func (s *state) find(address *url.URL) (found *entry, current bool) {
	for _, candidate := range s.entries {
		if candidate.scope.allows(address) {
			return candidate, s.file.isCurrent() && candidate.isCurrent()
		}
	}
	return nil, s.file.isCurrent()
}

func (v *Vault) entryFor(address *url.URL) (*entry, error) {
	if v.environment != nil && v.environment.scope.allows(address) {
		return v.environment, nil
	}
	now := v.state.Load()
	if now == nil {
		return nil, nil
	}
	found, current := now.find(address)
	if !current {
		now = v.reload(address)
		found, _ = now.find(address)
	}
	// The version that could not be read may have another credential for the address, or its first.
	if errors.Is(now.file.err, health.FileDescriptors) {
		return nil, now.file.err
	}
	if found == nil {
		return nil, nil
	}
	if gone, ok := errors.AsType[unreadableError](now.file.err); ok {
		return nil, fmt.Errorf("the credentials file %w", gone)
	}
	return found, found.problem
}

// knowsOrigin reports whether the file has a credential for some path on the address's origin.
func (v *Vault) knowsOrigin(address *url.URL) bool {
	now := v.state.Load()
	return now != nil && slices.ContainsFunc(now.entries, func(e *entry) bool { return e.scope.origins.Allows(address) })
}

// Loan is a credential handed out for one try. The zero Loan is that of a call without one.
type Loan struct {
	Auth client.Auth
	Use  evidence.CredentialUse

	source *tokenSource
	token  *token
}

// HasToken reports whether the credential is an access token, which can be replaced.
func (l Loan) HasToken() bool { return l.token != nil }

// Rejected reports that the agent answered 401, so that the next try gets a new access token.
func (l Loan) Rejected() {
	if l.HasToken() {
		l.source.current.CompareAndSwap(l.token, nil)
	}
}

// For returns the credential that is bound to an address, if there is one.
func (v *Vault) For(ctx context.Context, address *url.URL) (Loan, error) {
	found, err := v.entryFor(address)
	switch {
	case err != nil:
		return Loan{}, err
	case found == nil && (v.environment != nil || v.knowsOrigin(address)):
		return Loan{Use: evidence.CredentialWithheld}, nil
	case found == nil:
		return Loan{}, nil
	}
	loan := Loan{Auth: found.auth, Use: evidence.CredentialSent, source: found.tokens}
	if found.tokens == nil {
		return loan, nil
	}
	if loan.token, err = found.tokens.get(ctx); err != nil {
		return Loan{}, err
	}
	v.memory.rememberToken(found.spec.identity(), loan.token.header)
	loan.Auth.Header = http.Header{authorization: {loan.token.header}}
	for name, values := range found.auth.Header {
		loan.Auth.Header[name] = values
	}
	return loan, nil
}

// Redactor returns a redactor for every secret of the runner, past and present, that of this loan for certain.
func (v *Vault) Redactor(loan Loan) *redact.Redactor {
	if loan.token == nil {
		redactor, _ := v.memory.current("")
		return redactor
	}
	redactor, known := v.memory.current(loan.token.header)
	if !known {
		return redactor.With(tokenSecret(loan.token.header))
	}
	return redactor
}
