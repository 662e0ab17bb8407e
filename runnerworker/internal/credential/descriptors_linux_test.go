package credential

import (
	"errors"
	"testing"

	"suncly/internal/base/health"
	"suncly/internal/testkit/fdtest"
)

func TestARotationDuringAShortageOfDescriptorsIsReadAfterIt(t *testing.T) {
	const first = header + "- {origins: ['" + orders + "'], bearer: {file: token}}\n"
	secretChanges, originIsAdded := newFile(t, first), newFile(t, first)
	write(t, beside(secretChanges, "token"), "first-1")
	write(t, beside(originIsAdded, "token"), "first-1")
	vaults := map[string]*Vault{orders: open(t, secretChanges), search: open(t, originIsAdded)}
	write(t, beside(secretChanges, "token"), "later-2")
	write(t, originIsAdded, first+"- {origins: ['"+search+"'], bearer: later-2}")

	lift := fdtest.Exhaust(t)
	for address, vault := range vaults {
		if _, err := borrow(t, vault, address); !errors.Is(err, health.FileDescriptors) {
			t.Errorf("%s got %v", address, err)
		}
	}
	lift()
	for address, vault := range vaults {
		wantAuthorization(t, vault, address, "Bearer later-2")
	}
}
