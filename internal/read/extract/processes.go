package extract

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/read/hookscript"
)

// process is what a container starts, and the names that its arguments and variables may hold. Many containers share
// one, so it must not be changed.
type process struct {
	hookscript.Process
	candidates, addresses []candidate
}

// processCache follows a command once for the many Pods and ReplicaSets that are configured alike.
type processCache struct {
	mu    sync.Mutex
	key   []byte
	known lists.Recent[*process]
}

func (cache *processCache) start(whole *corev1.Container, namespace string) *process {
	// The other fields, such as the mount of a Pod's token, differ between replicas.
	c := corev1.Container{
		Image: whole.Image, WorkingDir: whole.WorkingDir, Command: whole.Command, Args: whole.Args,
		Env: whole.Env, EnvFrom: whole.EnvFrom,
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	size := c.Size()
	cache.key = slices.Grow(cache.key[:0], size)[:size]
	_, _ = c.MarshalToSizedBuffer(cache.key) // Strings and lists cannot fail to be encoded.
	cache.key = append(append(cache.key, 0), namespace...)
	return cache.known.Get(cache.key, func() *process { return newProcess(c, namespace) })
}

func newProcess(c corev1.Container, namespace string) *process {
	p := &process{Process: hookscript.Start(&c, namespace)}
	p.candidates = candidates(&c, p.Process)
	p.addresses = addressesOnly(p.candidates)
	return p
}
