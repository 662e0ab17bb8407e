package card

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/testkit/fdtest"
)

func TestAShortageOfDescriptorsIsNotBlamedOnTheCard(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	fdtest.Exhaust(t)
	_, err := Fetch(t.Context(), NewHTTPClient(nil, false), server.URL)
	if !fault.Is(err, "too_few_descriptors") || !errors.Is(err, health.FileDescriptors) {
		t.Errorf("got %v", err)
	}
}
