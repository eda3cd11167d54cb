package scan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/singleflight"
)

// session is the requests of one scan. It tells a kind that cannot be read, which is a gap, from a cluster that
// cannot, which ends the scan.
type session struct {
	client *client
	// abort cancels the scan's context with the error to report.
	abort    context.CancelCauseFunc
	probes   singleflight.Group
	timeouts atomic.Int32
}

// maxTimeouts in a row mean that the server answers no list, although it may still answer /version.
const maxTimeouts = 2 * concurrency

func (s *session) get(ctx context.Context, request call) error {
	err := s.client.get(ctx, request)
	if err == nil {
		s.timeouts.Store(0)
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if isTimeout(err) && s.timeouts.Add(1) >= maxTimeouts {
		s.abort(fmt.Errorf("the cluster at %s stopped answering: %w", s.client.server(), err))
	}
	if _, broken := errors.AsType[*connectionError](err); broken || isTimeout(err) || statusOf(err) == http.StatusUnauthorized {
		_, _, _ = s.probes.Do("", func() (any, error) {
			if _, lost := s.client.serverVersion(ctx); lost != nil {
				s.abort(lost)
			}
			return struct{}{}, nil
		})
	}
	return err
}

// serverVersion is the first contact with a cluster, and its error is a whole message. The version is empty if the
// user may not read it.
func (c *client) serverVersion(ctx context.Context) (string, error) {
	var info struct {
		GitVersion string `json:"gitVersion"`
	}
	request := call{path: "/version", accept: acceptJSON, decode: intoJSON(&info)}
	err := c.once(ctx, request)
	if err != nil && ctx.Err() == nil && !isTimeout(err) && attemptsFor(err) > 1 {
		err = c.get(ctx, request)
	}
	status, _ := errors.AsType[*statusError](err)
	connection, _ := errors.AsType[*connectionError](err)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case status != nil && status.impersonation:
		return "", fmt.Errorf("the cluster at %s does not let you impersonate that user or group: check --as and --as-group", c.server())
	case err == nil, statusOf(err) == http.StatusForbidden:
		return strings.TrimPrefix(info.GitVersion, "v"), nil
	case statusOf(err) == http.StatusUnauthorized:
		return "", fmt.Errorf("the cluster at %s rejected your credentials: log in again, or choose another --context", c.server())
	case connection != nil && !connection.dialled:
		return "", fmt.Errorf("cannot log in to the cluster at %s: %w", c.server(), err)
	default:
		return "", fmt.Errorf("cannot reach the cluster at %s: %w", c.server(), err)
	}
}

// intoJSON decodes a whole answer into target.
func intoJSON(target any) func(string, io.Reader) error {
	return func(_ string, body io.Reader) error {
		return json.NewDecoder(&cappedReader{body: body, left: maxItemSize}).Decode(target)
	}
}
