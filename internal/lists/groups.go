package lists

// Groups collects items under keys, and remembers the order in which the keys came. The zero value is empty.
type Groups[K comparable, T any] struct {
	keys  []K
	items map[K][]T
}

// GroupBy puts each item under its key.
func GroupBy[K comparable, T any](items []T, key func(T) K) *Groups[K, T] {
	groups := &Groups[K, T]{}
	for _, item := range items {
		groups.Add(key(item), item)
	}
	return groups
}

// Add puts an item under a key.
func (g *Groups[K, T]) Add(key K, item T) {
	if g.items == nil {
		g.items = map[K][]T{}
	}
	earlier := g.items[key]
	if earlier == nil {
		g.keys = append(g.keys, key)
	}
	g.items[key] = append(earlier, item)
}

// Of returns the items under a key.
func (g *Groups[K, T]) Of(key K) []T { return g.items[key] }

// Keys returns the keys in order.
func (g *Groups[K, T]) Keys() []K { return g.keys }

// Lists returns each key's items, in the order of the keys.
func (g *Groups[K, T]) Lists() [][]T { return Map(g.keys, g.Of) }

// All yields each key and its items, in order.
func (g *Groups[K, T]) All(yield func(K, []T) bool) {
	for _, key := range g.keys {
		if !yield(key, g.items[key]) {
			return
		}
	}
}
