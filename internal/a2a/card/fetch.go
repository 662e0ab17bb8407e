package card

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"suncly/internal/a2a"
	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/base/limits"
	"suncly/internal/base/plain"
	"suncly/internal/egress/origin"
)

const (
	wellKnownPath    = "/.well-known/agent-card.json"
	wellKnownPathV02 = "/.well-known/agent.json"
	maxRedirects     = 3
)

// Locate returns the URL of a card. A bare origin gets the well-known path.
func Locate(address string) (*url.URL, error) {
	located, err := parseTyped("card URL", address)
	if err != nil {
		return nil, err
	}
	if located.Path == "" || located.Path == "/" {
		located.Path = wellKnownPath
	}
	located.Fragment, located.RawFragment = "", ""
	return located, nil
}

// Fetched is a card's bytes, and the URL at which to ask for them again.
type Fetched struct {
	URL string
	Raw []byte
}

// Fetch gets the card at an address, or at a well-known path below it. A 401 or 403 has the fault code
// "card_unauthorized", and any other failure to get the bytes "card_unreachable". A card with a secret in one of its
// URLs must not be stored: it comes with the code "card_holds_secret", and only Lint may be given its bytes.
func Fetch(ctx context.Context, client *http.Client, address string) (Fetched, error) {
	located, err := Locate(address)
	if err != nil {
		return Fetched{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, limits.CardFetchTimeout)
	defer cancel()
	guarded := *client
	guarded.CheckRedirect = stayOnOrigin
	fetched, err := discover(ctx, &guarded, located)
	if err != nil {
		return Fetched{}, err
	}
	return fetched, checkNoSecret(fetched.Raw)
}

type statusError int

func (s statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("it answers HTTP %d %s", int(s), http.StatusText(int(s))))
}

func get(ctx context.Context, client *http.Client, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	// Some servers choose the card by these headers, so they never vary.
	request.Header.Set("Accept", "application/json")
	request.Header.Set("A2A-Version", string(a2a.V1))
	request.Header.Set("Cache-Control", "no-cache")
	request.Header.Set("User-Agent", "suncly")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.StatusCode)
	}
	raw, err := io.ReadAll(io.LimitReader(response.Body, limits.CardBytes+1))
	if len(raw) > limits.CardBytes {
		return nil, fault.Refused("card_too_large", "it is larger than the limit of %d MiB", limits.CardBytes>>20).
			WithHint("check that the address is that of the Agent Card")
	}
	return raw, err
}

func stayOnOrigin(next *http.Request, earlier []*http.Request) error {
	switch {
	case origin.Of(next.URL) != origin.Of(earlier[0].URL) || next.URL.User != nil:
		return fault.Refused("card_redirect", "it redirects to another origin, %s", displayed(next.URL)).
			WithHint("if you trust that address, give it as the card URL")
	case len(earlier) > maxRedirects:
		return fault.Refused("card_redirect", "it redirects more than %d times", maxRedirects).
			WithHint("give the card's final address")
	}
	return nil
}

func fetchFault(address *url.URL, err error) error {
	if errors.Is(err, health.FileDescriptors) {
		return health.ErrDescriptors()
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	// An error may quote the address that a redirect named.
	code, cause := "card_unreachable", origin.Redact(err.Error())
	hint := "check that the agent is running, and that the address is that of its card"
	if known, ok := errors.AsType[*fault.Error](err); ok {
		cause, hint = known.Message, known.Hint
	}
	switch {
	case isUnauthorized(err):
		code, hint = "card_unauthorized", "give the runner a credential for this address; `suncly help credentials` shows how"
	case errors.Is(err, context.DeadlineExceeded):
		cause = "it did not answer in time"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		hint = "if the agent's certificate comes from a private authority, give that authority with --ca-file"
	}
	return fault.Refused(code, "cannot fetch the card%s: %s", servedAt(address), plain.Line(plain.Clip(cause, 400))).
		WithHint("%s", hint)
}
