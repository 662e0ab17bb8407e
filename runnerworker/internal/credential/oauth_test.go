package credential

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// issuer is a token endpoint that numbers its tokens, until it is given another way to answer.
type issuer struct {
	issued  atomic.Int32
	instead atomic.Pointer[http.HandlerFunc]
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if instead := i.instead.Load(); instead != nil {
		(*instead)(w, r)
		return
	}
	id, password, _ := r.BasicAuth()
	if id != "suncly" || password != secret || r.PostFormValue("grant_type") != "client_credentials" ||
		r.PostFormValue("scope") != "read write" || r.PostFormValue("audience") != "orders" || r.Header.Get("X-Key") != "" {
		answer(http.StatusBadRequest, `{"error":"invalid_request"}`)(w, r)
		return
	}
	answer(http.StatusOK, fmt.Sprintf(`{"access_token":"issued-%d","token_type":"bearer","expires_in":3600}`, i.issued.Add(1)))(w, r)
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func oauthVault(t *testing.T) (*Vault, *issuer) {
	tokens := new(issuer)
	server := httptest.NewServer(tokens)
	t.Cleanup(server.Close)
	return open(t, newFile(t, header+"- origins: ["+orders+"]\n  headers: {X-Key: beside-1}\n  oauth2: {token_url: '"+server.URL+
		"/token', client_id: suncly, client_secret: "+secret+", scopes: [read, write], params: {audience: orders}}")), tokens
}

func skipAhead(vault *Vault, by time.Duration) {
	vault.state.Load().entries[0].tokens.now = func() time.Time { return time.Now().Add(by) }
}

func TestATokenIsSharedRenewedAndDropped(t *testing.T) {
	vault, _ := oauthVault(t)
	var tries sync.WaitGroup
	for range 20 {
		tries.Go(func() { wantAuthorization(t, vault, orders, "Bearer issued-1") })
	}
	tries.Wait()
	first := wantAuthorization(t, vault, orders, "Bearer issued-1")
	if first.Auth.Header.Get("X-Key") != "beside-1" {
		t.Errorf("got %v", first.Auth.Header)
	}
	first.Rejected()
	wantAuthorization(t, vault, orders, "Bearer issued-2")
	first.Rejected() // A late 401 for the old token leaves the new one.
	wantAuthorization(t, vault, orders, "Bearer issued-2")
	skipAhead(vault, time.Hour-renewAhead)
	wantAuthorization(t, vault, orders, "Bearer issued-3")
	wantRedacted(t, vault, secret, "issued-1", "issued-2", "issued-3")
}

func TestATokenOutlastsItsEndpointUntilItExpires(t *testing.T) {
	vault, tokens := oauthVault(t)
	wantAuthorization(t, vault, orders, "Bearer issued-1")
	tokens.instead.Store(new(answer(http.StatusServiceUnavailable, "")))
	skipAhead(vault, time.Hour-renewAhead)
	wantAuthorization(t, vault, orders, "Bearer issued-1")
	skipAhead(vault, time.Hour)
	if _, err := borrow(t, vault, orders); err == nil {
		t.Error("an expired token was lent")
	}
}

func TestTokenErrorsRepeatNothingThatTheEndpointSaid(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another origin was followed") }))
	defer elsewhere.Close()
	vault, tokens := oauthVault(t)
	for mention, handler := range map[string]http.HandlerFunc{
		"HTTP 401 (invalid_client)": answer(http.StatusUnauthorized, `{"error":"invalid_client","error_description":"`+secret+`"}`),
		"HTTP 400":                  answer(http.StatusBadRequest, `{"error":"`+secret+`"}`),
		"without an access token":   answer(http.StatusOK, secret),
		"does not fit":              answer(http.StatusOK, `{"access_token":"`+secret+`\n"}`),
		"token endpoint":            http.RedirectHandler(elsewhere.URL+"/"+secret, http.StatusTemporaryRedirect).ServeHTTP,
	} {
		tokens.instead.Store(&handler)
		if _, err := borrow(t, vault, orders); err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, mention)
		}
	}
}

func TestOldTokensAreForgottenButNotWhileOnLoan(t *testing.T) {
	vault, _ := oauthVault(t)
	loan := wantAuthorization(t, vault, orders, "Bearer issued-1")
	memory := vault.memory
	memory.rememberToken("idle", "Bearer idle-1")
	memory.rememberToken(orders, "Bearer issued-2")
	for len(memory.retired) < 2*retiredTokens-1 {
		memory.retired = append(memory.retired, "filler")
	}
	memory.rememberToken(orders, "Bearer issued-3")
	wantRedacted(t, vault, secret, "idle-1", "issued-2", "issued-3")
	if vault.Redactor(Loan{}).Holds([]byte("issued-1")) || !vault.Redactor(loan).Holds([]byte("issued-1")) {
		t.Error("the oldest token should be known to its own try only")
	}
}
