package cli

import (
	"context"
	"path/filepath"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"suncly/internal/base/fault"
	"suncly/internal/evidence"
	"suncly/internal/service"
	"suncly/internal/service/export"
)

const exportsAtOnce = 8

// tracked is one agent's way through a command. It ends with a failure, or with a summary.
type tracked struct {
	id      string
	label   string
	require string
	// onlyExport keeps how the attestation ended out of the exit code.
	onlyExport bool
	// cancelling is set once an interrupt has been passed on.
	cancelling atomic.Bool

	row       service.Row
	failure   *fault.Error
	summary   *evidence.Summary
	reportDir string
	newDraft  string
	export    *export.Export
}

// follow shows progress until every attestation has ended and its report folder is written.
func (a *app) follow(ctx context.Context, client service.Service, all []*tracked, outputs *outputs) error {
	progress := a.newProgress(all)
	defer progress.close()
	var exports errgroup.Group
	exports.SetLimit(exportsAtOnce)
	open := slices.DeleteFunc(slices.Clone(all), func(t *tracked) bool { return t.id == "" })
	for _, t := range open {
		t.export = outputs.export(client, t.id)
		defer t.export.Abort()
	}
	defer func() { _ = exports.Wait() }() // each export keeps its own failure
	for len(open) > 0 {
		if err := refresh(ctx, client, open); err != nil {
			return err
		}
		progress.show()
		open = slices.DeleteFunc(open, func(t *tracked) bool {
			if t.row.Status.Closed() {
				exports.Go(func() error {
					if err := a.finishExport(ctx, t); fault.Is(err, "not_signed") {
						t.failure = failureOf(err)
						t.failure.Exit = exitOfStatus[t.row.Status]
					} else if err != nil {
						t.failure = failureOf(err).WithHint("the evidence is safe in the store; `suncly report %s` writes it again", t.id)
					}
					return nil
				})
			}
			return t.row.Status.Closed()
		})
		if len(all) == 1 && len(open) == 1 && open[0].row.Planned >= service.EarlyExportFrom {
			// An error here comes again at the end, and must not cut the attestation short.
			_ = open[0].export.CatchUp(ctx, open[0].row.Recorded())
		}
	}
	return nil
}

func refresh(ctx context.Context, client service.Service, open []*tracked) error {
	for batch := range slices.Chunk(open, service.WatchBatch) {
		ids := make([]string, len(batch))
		for i, t := range batch {
			ids[i] = t.id
		}
		rows, err := client.Watch(ctx, ids)
		if err != nil {
			return err
		}
		for _, t := range batch {
			i := slices.IndexFunc(rows, func(row service.Row) bool { return row.ID == t.id })
			if i < 0 {
				return fault.Refused("not_found", "the store no longer has attestation %s", t.id).
					WithHint("check that the orchestrator uses the same store as before")
			}
			t.row = rows[i]
		}
	}
	return nil
}

// finishExport writes a closed attestation's report folder, and beside it any draft for a changed card.
func (a *app) finishExport(ctx context.Context, t *tracked) error {
	written, err := t.export.Finish(ctx)
	if err != nil {
		return err
	}
	if t.reportDir, t.summary = written.Dir, written.Summary; written.NewDraft == nil {
		return nil
	}
	t.newDraft = filepath.Join(filepath.Dir(written.Dir), t.id+".draft.json")
	if err := a.writeDraft(t.newDraft, written.NewDraft); !fault.Is(err, "file_exists") {
		return err
	}
	return nil
}
