package lists

// maxRecentBytes of keys are enough where equal keys come close together, as the replicas in a list of Pods do.
const maxRecentBytes = 128 << 10

// Recent is a Memo for large keys: it forgets everything when they take too much memory. The zero value is empty.
type Recent[T any] struct {
	values map[string]T
	bytes  int
}

// Get returns the value for a key, and computes it unless it is remembered. It keeps no reference to the key's bytes.
func (r *Recent[T]) Get(key []byte, compute func() T) T {
	value, known := r.values[string(key)]
	if known {
		return value
	}
	if r.bytes += len(key); r.values == nil || r.bytes > maxRecentBytes {
		r.values, r.bytes = map[string]T{}, len(key)
	}
	value = compute()
	r.values[string(key)] = value
	return value
}
