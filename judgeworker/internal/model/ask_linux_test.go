package model

import (
	"context"
	"errors"
	"testing"
	"time"

	"suncly/internal/base/health"
	"suncly/internal/evidence"
	"suncly/internal/testkit/fdtest"
	"suncly/internal/testkit/modeltest"
)

func TestAShortageOfDescriptorsAfterTheReservationCostsNoOther(t *testing.T) {
	server, client := serve(t, modeltest.Options{})
	defer time.AfterFunc(100*time.Millisecond, fdtest.Exhaust(t)).Stop()
	if call := judge(t, server, client, right, 1); call.Verdict != evidence.Pass {
		t.Errorf("got %s: %s", call.Verdict, call.Problem)
	}
}

func TestALastingShortageOfDescriptorsIsNoVerdict(t *testing.T) {
	_, client := serve(t, modeltest.Options{})
	client.timeout = time.Second
	fdtest.Exhaust(t)
	reserved := 0
	_, err := client.Judge(t.Context(), right, func(context.Context) (bool, error) {
		reserved++
		return true, nil
	})
	if !errors.Is(err, health.FileDescriptors) || reserved != 1 {
		t.Errorf("got %v after %d reservations", err, reserved)
	}
}
