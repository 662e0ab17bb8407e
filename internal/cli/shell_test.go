package cli

import (
	"testing"

	"suncly/internal/testkit/expect"
)

func TestAWordIsQuotedForTheSystemsShell(t *testing.T) {
	for _, c := range []struct{ system, word, want string }{
		{"linux", "reports/a.zip", "reports/a.zip"},
		{"linux", "Ann's $HOME", `'Ann'\''s $HOME'`},
		{"windows", "reports/a.zip", "reports/a.zip"},
		{"windows", `C:\Users\Jüri Mets\reports (2)\a.zip`, `"C:\Users\Jüri Mets\reports (2)\a.zip"`},
		{"windows", `reports\`, `'reports\'`},
		{"windows", "$(date) Ann's ’", "'$(date) Ann''s ’’'"},
	} {
		expect.Equal(t, c.system+" "+c.word, shellWordOn(c.system, c.word), c.want)
	}
}
