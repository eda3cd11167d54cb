package scan

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/audit/audit/internal/testcluster"
)

// fault answers a request in the server's stead, or passes it on.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// proxy stands in front of the real API server, as its administrator.
type proxy struct {
	config *rest.Config
	server *httptest.Server

	mu   sync.Mutex
	seen []*http.Request
}

func newProxy(t *testing.T, cluster *testcluster.Cluster, handle fault) *proxy {
	t.Helper()
	target, err := url.Parse(cluster.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	if forward.Transport, err = rest.TransportFor(cluster.Config); err != nil {
		t.Fatal(err)
	}
	p := &proxy{}
	p.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.seen = append(p.seen, r.Clone(r.Context()))
		p.mu.Unlock()
		r.Header.Del("Accept-Encoding") // Faults see plain bodies.
		if handle == nil {
			forward.ServeHTTP(w, r)
			return
		}
		handle(w, r, forward)
	}))
	t.Cleanup(p.server.Close)
	p.config = &rest.Config{Host: p.server.URL}
	return p
}

func (p *proxy) requests() []*http.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.seen)
}

// count is the number of requests whose path ends so.
func (p *proxy) count(suffix string) int {
	return len(slices.DeleteFunc(p.requests(), func(r *http.Request) bool { return !strings.HasSuffix(r.URL.Path, suffix) }))
}
