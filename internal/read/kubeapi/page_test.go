package kubeapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/flowcontrol"
)

func TestAnEndlessListAbortsTheSession(t *testing.T) {
	many := strings.Repeat("1,", 9999) + "1"
	for limit, items := range map[string]string{"2,000 pages": "", "2,000,000 objects": many} {
		t.Run(limit, func(t *testing.T) {
			client := serve(t, func(w http.ResponseWriter, r *http.Request) {
				var page int
				_, _ = fmt.Sscan(r.URL.Query().Get("continue"), &page)
				_, _ = fmt.Fprintf(w, `{"items":[%s],"metadata":{"continue":"%d"}}`, items, page+1)
			})
			client.limiter = flowcontrol.NewFakeAlwaysRateLimiter()
			ctx, session := client.NewSession(t.Context())
			defer session.Close()
			pods := Collection{Version: "v1", Resource: "pods", Format: JSON}
			_, err := List(ctx, session, pods, func(Item) (struct{}, error) { return struct{}{}, nil })
			want := "does not end the list /api/v1/pods: it is longer than the limit of " + limit
			if got := fmt.Sprint(context.Cause(ctx)); err == nil || !strings.HasSuffix(got, want) {
				t.Errorf("the error is %v, and the session ended with %s", err, got)
			}
		})
	}
}

func TestPagesGrowWithTheList(t *testing.T) {
	for _, c := range []struct {
		total   int
		counted bool
		// most is the largest page that the server can send.
		most int
		want []int
	}{
		{900, true, 16000, []int{1000}},
		{12_000, true, 16000, []int{1000, 2400, 4000, 4000, 4000}},
		{40_000, true, 16000, []int{1000, 8000, 8000, 8000, 8000, 8000}},
		{90_000, true, 16000, []int{1000, 16000, 16000, 16000, 16000, 16000, 16000}},
		{25_000, true, 4000, []int{1000, 5000, 4000, 4000, 4000, 4000, 4000, 4000}},
		// A server does not count what remains of a list that has a selector.
		{19_000, false, 16000, []int{1000, 2000, 4000, 4000, 4000, 4000}},
	} {
		var limits []int
		client := serve(t, func(w http.ResponseWriter, r *http.Request) {
			sent, _ := strconv.Atoi(r.URL.Query().Get("continue"))
			limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
			if limit <= c.most || !slices.Contains(limits, limit) { // Retries are not of interest.
				limits = append(limits, limit)
			}
			if limit > c.most {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			items := make([]int, min(limit, c.total-sent))
			var meta metav1.ListMeta
			if sent += len(items); sent < c.total {
				meta.Continue = strconv.Itoa(sent)
			}
			if c.counted && sent < c.total {
				meta.RemainingItemCount = new(int64(c.total - sent))
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"metadata": meta, "items": items})
		})
		ctx, session := client.NewSession(t.Context())
		all, err := List(ctx, session, Collection{Version: "v1", Resource: "pods", Format: JSON}, func(Item) (int, error) { return 0, nil })
		session.Close()
		if err != nil || len(all) != c.total || !slices.Equal(limits, c.want) {
			t.Errorf("%d objects: got %d in pages of %v, want %v: %v", c.total, len(all), limits, c.want, err)
		}
	}
}
