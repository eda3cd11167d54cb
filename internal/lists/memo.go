package lists

// Memo remembers an answer for each key. The zero value is empty.
type Memo[K comparable, V any] struct{ answers map[K]V }

// Get returns the answer for a key, and computes it only the first time.
func (m *Memo[K, V]) Get(key K, compute func(K) V) V {
	answer, known := m.answers[key]
	if known {
		return answer
	}
	answer = compute(key)
	if m.answers == nil {
		m.answers = map[K]V{}
	}
	m.answers[key] = answer
	return answer
}
