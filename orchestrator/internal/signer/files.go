package signer

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suncly/internal/base/fault"
	"suncly/internal/base/health"
)

const (
	// fileName numbers the keys. The highest is the current one.
	fileName     = "signing-%d.pem"
	keyFileBytes = 16 << 10
	// replacesLabel starts a line before the PEM block, where other readers of the file ignore it.
	replacesLabel = "Replaces:"
	maxReplaced   = 500
)

func keyPath(dir string, number int) string { return filepath.Join(dir, fmt.Sprintf(fileName, number)) }

// existing lists the numbers of the keys in dir, highest first. Without an error there is at least one.
func existing(dir string) ([]int, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, cannotRead(err)
	}
	var numbers []int
	for _, entry := range entries {
		var number int
		if _, err := fmt.Sscanf(entry.Name(), fileName, &number); err == nil &&
			entry.Name() == fmt.Sprintf(fileName, number) {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) == 0 {
		return nil, fault.Refused(CodeNoKey, "there is no signing key in %s", dir).WithHint("run `suncly keys init`")
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return numbers, nil
}

func cannotRead(err error) error {
	if health.ForWantOfDescriptors(err) {
		return health.ErrDescriptors()
	}
	return fault.Refused("signing_key_unreadable", "cannot read the signing key: %v", err).
		WithHint("run Suncly as the user who owns the keys folder, or set SUNCLY_HOME")
}

func readKey(path string) (*Key, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, cannotRead(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, keyFileBytes))
	if err != nil {
		return nil, cannotRead(err)
	}
	if block, _ := pem.Decode(bytes.TrimPrefix(text, []byte("\uFEFF"))); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if private, ok := parsed.(ed25519.PrivateKey); ok {
			return &Key{
				public: private.Public().(ed25519.PublicKey), replaces: replacedIn(string(text)),
				sign: func(message []byte) []byte { return ed25519.Sign(private, message) },
			}, nil
		}
	}
	return nil, fault.Refused("signing_key_damaged", "%s is not an Ed25519 private key in PEM form", path).
		WithHint("restore it from a back-up; if there is none, move it out of the folder and run `suncly keys rotate`")
}

func replacedIn(text string) []string {
	_, rest, _ := strings.Cut(text, replacesLabel)
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

// writeKey makes a key file that appears whole, owner-only, and survives a power failure.
func writeKey(path string, replaces []string) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if len(replaces) > 0 {
		_, err = fmt.Fprintln(file, replacesLabel, strings.Join(replaces[:min(len(replaces), maxReplaced)], " "))
	}
	if err := errors.Join(err, pem.Encode(file, &pem.Block{Type: "PRIVATE KEY", Bytes: der}), file.Sync(),
		file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		// Some systems cannot sync a folder.
		_ = dir.Sync()
		dir.Close()
	}
	return nil
}
