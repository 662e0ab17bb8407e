package folder

import (
	"bufio"
	"bytes"
	"cmp"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"
)

// deflateFrom is the size from which a transcript is compressed. A smaller one would cost more time than all the rest
// of writing it, and takes less room as it is than its block on a disk would.
const deflateFrom = 4 << 10

// keptForDocuments is the part of what an archive may unpack to that transcripts leave free.
const keptForDocuments = unpackedFree * 3 / 4

// Stream writes a report as a zip archive, under a top folder named for the attestation. It takes one file at a time,
// and after a failure every call fails.
type Stream struct {
	zip      *zip.Writer
	buffered *bufio.Writer
	id       string
	// template holds what every file's header has in common.
	template zip.FileHeader
	deflater *flate.Writer
	deflated bytes.Buffer
	// packed and unpacked count the bytes of the files that came whole.
	packed, unpacked int64
	firstErr         error
}

// NewStream starts an archive whose files are all dated modified.
func NewStream(w io.Writer, id string, modified time.Time) *Stream {
	const version = 20 // of the format: the first with folders and deflate
	s := &Stream{buffered: bufio.NewWriterSize(w, 64<<10), id: id}
	s.zip, s.template = zip.NewWriter(s.buffered), zip.FileHeader{CreatorVersion: version, ReaderVersion: version}
	s.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	s.template.SetMode(0o644)
	s.template.SetModTime(modified) //nolint:staticcheck // CreateRaw writes only the fields that this sets
	return s
}

func (s *Stream) header(name string) *zip.FileHeader {
	header := s.template
	header.Name, s.firstErr = s.id+"/"+name, cmp.Or(s.firstErr, checkPath(name))
	return &header
}

// WriteFile adds a file under its slash-separated path in the report.
func (s *Stream) WriteFile(name string, data []byte) error {
	header := s.header(name)
	if s.firstErr != nil {
		return s.firstErr
	}
	header.CRC32, header.UncompressedSize64 = crc32.ChecksumIEEE(data), uint64(len(data))
	// Answers that compress very well are stored as they are, before a reader would take the archive for a bomb.
	s.unpacked += int64(len(data))
	if len(data) >= deflateFrom && s.unpacked <= unpackedLimit(s.packed)-keptForDocuments {
		header.Method, data = zip.Deflate, s.deflate(data)
	}
	s.packed, header.CompressedSize64 = s.packed+int64(len(data)), uint64(len(data))
	var file io.Writer
	if file, s.firstErr = s.zip.CreateRaw(header); s.firstErr == nil {
		_, s.firstErr = file.Write(data)
	}
	return s.firstErr
}

// deflate cannot fail: the level is valid, and a buffer takes everything.
func (s *Stream) deflate(data []byte) []byte {
	if s.deflater == nil {
		s.deflater, _ = flate.NewWriter(nil, flate.BestSpeed)
	}
	s.deflated.Reset()
	s.deflater.Reset(&s.deflated)
	_, _ = s.deflater.Write(data)
	_ = s.deflater.Close()
	return s.deflated.Bytes()
}

// Add adds a file that write gives piece by piece.
func (s *Stream) Add(name string, write func(io.Writer) error) error {
	header := s.header(name)
	if s.firstErr != nil {
		return s.firstErr
	}
	header.Method = zip.Deflate
	var file io.Writer
	if file, s.firstErr = s.zip.CreateHeader(header); s.firstErr == nil {
		s.firstErr = write(file)
	}
	return s.firstErr
}

// Close ends the archive. Until then, what was written is none.
func (s *Stream) Close() error {
	if s.firstErr != nil {
		return s.firstErr
	}
	return cmp.Or(s.zip.Close(), s.buffered.Flush())
}

// ArchiveWriter fills a hidden archive that takes its real name on Commit.
type ArchiveWriter struct {
	*staging
	*Stream
	file *os.File
	// unsynced counts the bytes written since the last sync.
	unsynced int
}

// syncEvery has the disk take a large archive as it grows, so that Commit waits for the last part only.
const syncEvery = 8 << 20

// CreateArchive starts the report of an attestation as one file.
func CreateArchive(reportsDir, id string, modified time.Time) (*ArchiveWriter, error) {
	staged, err := stage(reportsDir, id, id+ArchiveSuffix)
	if err != nil {
		return nil, err
	}
	w := &ArchiveWriter{staging: staged}
	if w.file, err = os.Create(filepath.Join(staged.partial, id+ArchiveSuffix)); err != nil {
		staged.Abort()
		return nil, staged.unwritable(err)
	}
	w.Stream = NewStream(archiveFile{w}, id, modified)
	return w, nil
}

// archiveFile names the report in the disk's errors.
type archiveFile struct{ archive *ArchiveWriter }

func (f archiveFile) Write(data []byte) (int, error) {
	n, err := f.archive.file.Write(data)
	if f.archive.unsynced += n; err == nil && f.archive.unsynced >= syncEvery {
		f.archive.unsynced, err = 0, f.archive.file.Sync()
	}
	return n, f.archive.unwritable(err)
}

// Commit syncs the archive and gives it its name, in place of an earlier one. After any failed write it aborts instead.
func (w *ArchiveWriter) Commit() (path string, err error) {
	defer w.Abort()
	if err := w.Close(); err != nil {
		return "", err
	}
	if err = cmp.Or(w.file.Sync(), w.file.Close()); err == nil {
		err = os.Rename(w.file.Name(), w.final)
	}
	if err != nil {
		return "", w.unwritable(err)
	}
	return w.final, nil
}

// Abort removes what was written. After Commit it does nothing, so it can be deferred.
func (w *ArchiveWriter) Abort() {
	w.file.Close()
	w.staging.Abort()
}
