package orchestrator

import (
	"crypto/ed25519"

	"suncly/orchestrator/internal/signer"
)

// InitKey makes the signing key under home unless there is one. Only this package ever sees its private half.
func InitKey(home string) error {
	_, err := signer.Open(home)
	return err
}

// RotateKey makes a new signing key, and keeps the old ones.
func RotateKey(home string) error {
	_, err := signer.Rotate(home)
	return err
}

// PublicKeys returns the current public key, then the earlier ones.
func PublicKeys(home string) ([]ed25519.PublicKey, error) { return signer.PublicKeys(home) }
