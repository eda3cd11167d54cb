package kubeapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
)

const (
	firstPageSize, usualPageSize, maxPageSize = 1000, 4000, 16000
	// pagesOfALongList is how many pages should hold a list that is too long for as many usual ones.
	pagesOfALongList = 5
	// maxExpiries is how many continue tokens of one list may expire.
	maxExpiries = 3
	// A list that passes one of these is taken to have no end, and aborts the session.
	maxPages, maxListed = 2_000, 2_000_000
)

var errEndlessList = errors.New("the server keeps sending the same page")

// List reads every page of a list. It sets no resourceVersion: "0" would ignore the limit, and may be stale.
func List[T any](ctx context.Context, s *Session, c Collection, decode func(Item) (T, error)) ([]T, error) {
	query := c.query()
	request := call{path: c.path(), query: query, accept: c.Format, lowPriority: c.LowPriority}

	var all []T
	var page metav1.ListMeta
	complete := 0
	request.decode = func(contentType string, body io.Reader) (err error) {
		all = all[:complete] // An earlier attempt may have broken off in mid-page.
		page, err = decodeList(contentType, body, func(it Item) error {
			if len(all) == maxListed {
				return s.abortEndless(c, phrase.Count(maxListed, "object"))
			}
			object, err := decode(it)
			all = append(all, object)
			return err
		})
		return err
	}
	seenTokens := lists.Set[string]{}
	largest := maxPageSize
	for expiries, size := 0, firstPageSize; ; size = min(nextPageSize(size, complete, page), largest) {
		query.Set("limit", strconv.Itoa(size))
		err := s.get(ctx, request)
		// Pages cannot be read in parallel, so a long list decides how long the scan takes.
		request.lowPriority = false
		next := page.Continue
		failure, _ := errors.AsType[*statusError](err)
		switch {
		case failure != nil && failure.code == http.StatusGone && expiries < maxExpiries:
			// A fresh token goes on from the same key at a newer revision. Without one, start over.
			expiries++
			if next = failure.resume; next == "" {
				complete = 0
			}
			clear(seenTokens)
		case size > usualPageSize && (IsTimeout(err) || StatusOf(err) >= http.StatusInternalServerError):
			largest, next = usualPageSize, query.Get("continue")
		case err != nil:
			return nil, err
		case next == "":
			return all, nil
		case !seenTokens.Add(next):
			return nil, errEndlessList
		case len(seenTokens) == maxPages:
			return nil, s.abortEndless(c, phrase.Count(maxPages, "page"))
		default:
			complete = len(all)
		}
		query.Del("continue")
		if next != "" {
			query.Set("continue", next)
		}
	}
}

// nextPageSize grows with the list, because for each page etcd counts all remaining objects: with a fixed size, its
// work would be quadratic.
func nextPageSize(last, listed int, page metav1.ListMeta) int {
	total := int64(listed) + ptr.Deref(page.RemainingItemCount, 0)
	return max(min(2*last, usualPageSize), int(min(total/pagesOfALongList, maxPageSize)))
}

func (s *Session) abortEndless(c Collection, limit string) error {
	err := fmt.Errorf("the cluster at %s does not end the list %s: it is longer than the limit of %s",
		s.client.server(), c.path(), limit)
	s.abort(err)
	return err
}

// Get returns the object of that name, or none if it does not exist. It sends a list with a field selector, so that
// the permission to list is enough. If that is refused, it sends a plain GET.
func Get[T any](ctx context.Context, s *Session, c Collection, name string, decode func(Item) (T, error)) ([]T, error) {
	var found []T
	c.FieldSelector = NameSelector(name)
	keep := func(it Item) (struct{}, error) {
		meta, err := it.Metadata()
		if err != nil || meta.Name != name { // An aggregated API may ignore the selector.
			return struct{}{}, err
		}
		object, err := decode(it)
		found = []T{object}
		return struct{}{}, err
	}
	_, err := List(ctx, s, c, keep)
	switch StatusOf(err) {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed:
		accept := strings.ReplaceAll(string(c.Format), "MetadataList", "Metadata")
		get := call{path: c.path() + "/" + name, accept: Format(accept)}
		get.decode = func(contentType string, body io.Reader) error {
			it, err := decodeObject(contentType, body)
			if err == nil {
				_, err = keep(it)
			}
			return err
		}
		if err = s.get(ctx, get); IsNotFound(err) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// ListMetadata lists only the metadata, and returns what keep makes of each object.
func ListMetadata[T any](ctx context.Context, s *Session, c Collection, keep func(*metav1.ObjectMeta) T) ([]T, error) {
	c.Format = Metadata
	return List(ctx, s, c, func(it Item) (kept T, err error) {
		meta, err := it.Metadata()
		if err != nil {
			return kept, err
		}
		return keep(meta), nil
	})
}

// NameSelector is the field selector for the objects of that name.
func NameSelector(name string) string {
	return fields.OneTermEqualSelector("metadata.name", name).String()
}
