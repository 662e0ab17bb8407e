package report

import (
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
)

var indexHTML = htmlTemplate("index.html.tmpl", "index.css", "index.js")

type indexPage struct {
	headcount
	Statuses, Decisions []string
	Rows                []indexRow
}

type indexRow struct {
	entryView
	Link string
	// Worst names the worst test case and its main cause.
	Worst string
}

// Index writes a fleet's index.html: every agent, worst first, with filters. Without scripts it shows all rows.
func Index(w io.Writer, entries []Entry) error {
	views := worstEntriesFirst(entries)
	view := indexPage{headcount: headcountOf(views)}
	for _, v := range views {
		view.Rows = append(view.Rows, indexRowOf(v))
		view.Statuses = append(view.Statuses, string(v.Outcome.Status))
		view.Decisions = append(view.Decisions, v.Outcome.Decision)
	}
	slices.Sort(view.Statuses)
	slices.Sort(view.Decisions)
	view.Statuses, view.Decisions = slices.Compact(view.Statuses), slices.Compact(view.Decisions)
	return buffered(w, func(w io.Writer) error { return indexHTML().Execute(w, view) })
}

func indexRowOf(v entryView) indexRow {
	r := indexRow{entryView: v}
	if v.ReportDir != "" {
		// Joining to "." keeps a folder's name from being read as a scheme or a host.
		r.Link = "./" + (&url.URL{Path: path.Join(".", filepath.ToSlash(v.ReportDir), "report.html")}).EscapedPath()
	}
	if len(v.Trouble) > 0 {
		r.Worst = fullName(v.Trouble[0].Label()) + ": " + countsInWords(v.Trouble[0].Counts)
		for _, cause := range mainCause(v.Trouble[0]) {
			r.Worst += " (" + cause.Check + ")"
		}
	}
	return r
}
