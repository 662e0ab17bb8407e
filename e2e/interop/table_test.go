package interop

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"suncly/internal/evidence"
)

// tablePage is the page of the docs that shows the table.
const tablePage = "../../docs/protocols.md"

// A row has the verdict of each scenario, by its name.
type row struct {
	framework framework
	over      binding
	mode      string
	verdicts  map[string]evidence.Verdict
}

// The lab fails unless it sees the expected verdicts, so the table of those is also the table of a passing run.
func TestTheDocsShowTheExpectedVerdicts(t *testing.T) {
	var rows []row
	for _, f := range frameworks {
		for _, over := range f.interfaces {
			for _, mode := range f.modes() {
				verdicts := map[string]evidence.Verdict{}
				for _, scenario := range f.scenarios() {
					verdicts[scenario.name] = f.expected(scenario, over, mode).verdict
				}
				rows = append(rows, row{f, over, mode, verdicts})
			}
		}
	}
	page, err := os.ReadFile(tablePage)
	if want := table(t, rows); err != nil || !strings.Contains(string(page), "\n\n"+want+"\n") {
		t.Errorf("%s lacks this table (%v):\n\n%s", tablePage, err, want)
	}
}

// table is Markdown. An interface has one line where blocking and streaming agree.
func table(t *testing.T, rows []row) string {
	head := []string{"Agent", "Interface", "Calls"}
	for _, scenario := range scenarios {
		head = append(head, scenario.name)
	}
	lines := []string{"| " + strings.Join(head, " | ") + " |", strings.Repeat("|---", len(head)) + "|"}
	for i, r := range rows {
		if i > 0 && r.agreesWith(rows[i-1]) {
			r.mode, lines = "both", lines[:len(lines)-1]
		}
		over := r.over.version + " " + r.over.name
		if r.over.dialect != "" {
			over += fmt.Sprintf(", `--dialect %s`", r.over.dialect)
		}
		agent := r.framework.title + " " + pinnedVersion(t, r.framework)
		if r.framework.variant != "" {
			agent += ", " + r.framework.variant
		}
		cells := []string{agent, over, r.mode}
		for _, scenario := range scenarios {
			cells = append(cells, cmp.Or(string(r.verdicts[scenario.name]), "–"))
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	return strings.Join(lines, "\n") + "\n"
}

func (r row) agreesWith(other row) bool {
	return r.framework.Name == other.framework.Name && r.over == other.over && maps.Equal(r.verdicts, other.verdicts)
}

func pinnedVersion(t *testing.T, f framework) string {
	lock, err := os.ReadFile(f.LockPath())
	match := regexp.MustCompile(regexp.QuoteMeta(f.library) + `(?:==|": "|>)([\w.]+)`).FindSubmatch(lock)
	if match == nil {
		t.Fatalf("the lock file of %s pins no version of %s (%v)", f.Name, f.library, err)
	}
	return string(match[1])
}
