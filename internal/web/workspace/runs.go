package workspace

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/base/canon"
	"suncly/internal/base/plain"
	"suncly/internal/evidence"
	"suncly/internal/report"
	"suncly/internal/rules/answer"
	"suncly/internal/service"
)

// wireBytes is how much of a transcript's JSON a page shows. The download has all.
const wireBytes = 512 << 10

type runsPage struct {
	service.List[service.Run]
	Attestation evidence.Header
	tests       map[string]report.TestView
}

// Test names the test case of an id, which may be that of a dataset's row.
func (p runsPage) Test(id string) report.TestView {
	id, row := evidence.SplitRowID(id)
	test := p.tests[id]
	if row > 0 {
		test.Title, test.Caption, test.InWords = test.Title+", row "+strconv.Itoa(row), "", ""
	}
	return test
}

func showRuns(r *request) error {
	status, err := r.service.Status(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	shown := runsPage{Attestation: status.Attestation, tests: map[string]report.TestView{}}
	for _, result := range status.Results {
		shown.tests[result.TestCaseID] = report.NewTestView(result)
	}
	shown.List, err = r.service.Runs(r.Context(), service.RunFilter{
		Paging: r.paging(), ID: status.Attestation.ID, Verdict: evidence.Verdict(r.Query("verdict")),
		TestCase: r.Query("test"),
	})
	if err != nil {
		return err
	}
	return render(r, "runs", "Runs of "+plain.ShortID(status.Attestation.ID), shown)
}

type transcriptPage struct {
	report.RunView
	Agent string
	Files []file
	// Previous and Next are the neighbouring attempts of the test case.
	Previous, Next string
	// Wire is set on the page of the wire form, and Clipped says that it is not all of it.
	Wire    string
	Clipped bool
}

// file is one that the agent sent. It has no content if the agent sent only its address.
type file struct {
	Name, MediaType, URL string
	Turn, Bytes          int
	content              []byte
}

func (r *request) run() (service.RunRecord, error) {
	return r.service.Transcript(r.Context(), service.RunName{ID: r.PathValue("id"), Run: r.PathValue("run")})
}

func (r *request) transcriptPage() (transcriptPage, service.RunRecord, error) {
	run, err := r.run()
	if err != nil {
		return transcriptPage{}, run, err
	}
	status, err := r.service.Status(r.Context(), run.Transcript.AttestationID)
	tested := evidence.Case{ID: run.Transcript.TestCaseID, TestCase: run.TestCase, Target: run.Target}
	shown := transcriptPage{
		RunView: report.NewRunView(tested, run.Transcript), Agent: status.Attestation.Agent, Files: filesOf(run),
	}
	if shown.Attempt > 1 {
		shown.Previous = tested.ID + "-" + strconv.Itoa(shown.Attempt-1)
	}
	for _, result := range status.Results {
		rows := 1
		if result.Dataset != nil {
			rows = result.Dataset.Rows
		}
		if id, _ := evidence.SplitRowID(tested.ID); result.TestCaseID == id && shown.Attempt < result.Recorded()/rows {
			shown.Next = tested.ID + "-" + strconv.Itoa(shown.Attempt+1)
		}
	}
	return shown, run, err
}

func showTranscript(r *request) error {
	shown, _, err := r.transcriptPage()
	if err != nil {
		return err
	}
	return render(r, "transcript", "Run "+shown.Run, shown)
}

func wireForm(run service.RunRecord) ([]byte, error) {
	return json.Marshal(run.Transcript, canon.Lenient, jsontext.WithIndent("  "))
}

func showWire(r *request) error {
	shown, run, err := r.transcriptPage()
	if err != nil {
		return err
	}
	wire, err := wireForm(run)
	if err != nil {
		return err
	}
	shown.Wire, shown.Clipped = plain.Clip(string(wire), wireBytes), len(wire) > wireBytes
	return render(r, "transcript", "Wire form of run "+shown.Run, shown)
}

func downloadTranscript(r *request) error {
	run, err := r.run()
	if err != nil {
		return err
	}
	wire, err := wireForm(run)
	if err != nil {
		return err
	}
	r.download(run.Transcript.TestCaseID+"-"+strconv.Itoa(run.Transcript.Attempt)+".json", "application/json")
	_, err = r.w.Write(wire)
	return err
}

func filesOf(run service.RunRecord) (files []file) {
	tries := run.Transcript.Tries
	if len(tries) == 0 {
		return nil
	}
	for turn, said := range answer.Conversation(run.Target, tries[len(tries)-1].Turns, false) {
		for _, part := range said.Output.Parts {
			if !part.IsFile() {
				continue
			}
			// Redaction may have cut it; the wire form shows that.
			content, _ := base64.StdEncoding.DecodeString(part.Raw)
			files = append(files, file{
				Name: cmp.Or(part.Filename, "file"), MediaType: part.MediaType, URL: part.URL, Turn: turn,
				Bytes: len(content), content: content,
			})
		}
	}
	return files
}

var unsafeInFileName = regexp.MustCompile(`[^\pL\pN._-]+`)

// downloadFile believes nothing that the agent said of its file's type.
func downloadFile(r *request) error {
	run, err := r.run()
	if err != nil {
		return err
	}
	files := filesOf(run)
	number, _ := strconv.Atoi(r.PathValue("number")) // there is no file 0
	if number < 1 || number > len(files) {
		return errNoPage()
	}
	name := strings.Trim(unsafeInFileName.ReplaceAllString(plain.Clip(files[number-1].Name, 100), "_"), "._")
	r.download(cmp.Or(name, "file"), "application/octet-stream")
	_, err = r.w.Write(files[number-1].content)
	return err
}
