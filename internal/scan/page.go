package scan

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const (
	acceptMetadataList = protobufType + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," +
		"application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
	acceptMetadata = protobufType + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1," +
		"application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	acceptProtobuf = protobufType + ",application/json"
)

const (
	pageSize = 1000
	// maxExpiries is how many continue tokens of one list may expire.
	maxExpiries = 3
)

var errEndlessList = errors.New("the server keeps sending the same page")

// listAll reads every page of a list. It sets no resourceVersion: "0" would ignore the limit, and may be stale.
func listAll[T any](ctx context.Context, s *session, request call, convert func(item) (T, error)) ([]T, error) {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	maps.Copy(query, request.query)
	request.query = query

	var all []T
	var next string
	complete := 0
	request.decode = func(contentType string, body io.Reader) (err error) {
		all = all[:complete] // An earlier attempt may have broken off in mid-page.
		next, err = decodeList(contentType, body, func(it item) error {
			converted, err := convert(it)
			all = append(all, converted)
			return err
		})
		return err
	}
	followed := map[string]bool{}
	for expiries := 0; ; {
		err := s.get(ctx, request)
		failure, _ := errors.AsType[*statusError](err)
		switch {
		case failure != nil && failure.code == http.StatusGone && expiries < maxExpiries:
			// A fresh token goes on from the same key at a newer revision. Without one, start over.
			expiries++
			if next = failure.resume; next == "" {
				complete = 0
			}
			clear(followed)
		case err != nil:
			return nil, err
		case next == "":
			return all, nil
		case followed[next]:
			return nil, errEndlessList
		default:
			complete, followed[next] = len(all), true
		}
		query.Del("continue")
		if next != "" {
			query.Set("continue", next)
		}
	}
}

// getOne reads one object.
func getOne[T any](ctx context.Context, s *session, request call, convert func(item) (T, error)) (result T, err error) {
	request.decode = func(contentType string, body io.Reader) error {
		it, err := decodeObject(contentType, body)
		if err == nil {
			result, err = convert(it)
		}
		return err
	}
	err = s.get(ctx, request)
	return result, err
}

// apiPath is the path of a group's version, a collection or an object.
func apiPath(group, version, namespace, resource, name string) string {
	path := "/apis/" + group + "/" + version
	if group == "" {
		path = "/api/" + version
	}
	if namespace != "" {
		path += "/namespaces/" + namespace
	}
	for _, segment := range []string{resource, name} {
		if segment != "" {
			path += "/" + segment
		}
	}
	return path
}

// addressable reports whether a name can be a segment of a path. No object has any other, and asking for one would
// reach a subresource, such as a proxy to a Pod.
func addressable(name string) bool {
	return name != "." && name != ".." && !strings.ContainsAny(name, "/%")
}
