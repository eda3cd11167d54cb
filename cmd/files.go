package cmd

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/audit/audit/internal/userfile"
)

const (
	reportMode fs.FileMode = 0o644
	// snapshotMode is the owner's alone: a snapshot holds no secrets, but it is a map of the cluster.
	snapshotMode fs.FileMode = 0o600
)

// writeFile writes a file whole or, after an error or an interrupt, not at all.
func (a *app) writeFile(ctx context.Context, path string, mode fs.FileMode, write func(io.Writer) error) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	return userfile.Write(path, mode, func(file io.Writer) error { return write(interruptibleWriter{ctx, file}) })
}

type interruptibleWriter struct {
	ctx context.Context
	to  io.Writer
}

func (w interruptibleWriter) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.to.Write(data)
}

// checkDestination finds the usual mistakes before a long scan instead of after it. The other files are those that
// the run reads or writes as well; an empty name is skipped.
func checkDestination(path string, others ...string) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, withoutPath(err))
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a directory", path)
	}
	for _, other := range others {
		if other != "" && sameFile(path, other) {
			return usagef("%s is used for two things, so one would overwrite the other", path)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	absoluteA, errA := filepath.Abs(a)
	absoluteB, errB := filepath.Abs(b)
	return errA == nil && errB == nil && absoluteA == absoluteB
}

// readInput decodes a file that the user named, or standard input for "-".
func readInput[T any](a *app, what, path string, decode func(io.Reader) (T, error)) (value T, err error) {
	input := a.process.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return value, fmt.Errorf("cannot read the %s %s: %w", what, path, withoutPath(err))
		}
		defer file.Close()
		input = file
	}
	if value, err = decode(input); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}
