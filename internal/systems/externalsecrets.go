package systems

import (
	"cmp"
	"maps"
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/snapshot"
)

const pushFinalizer = "pushsecret.externalsecrets.io/finalizer"

type pushSecret struct {
	Spec struct {
		DeletionPolicy string `json:"deletionPolicy,omitempty"`
	} `json:"spec"`
	Status struct {
		// Synced holds the names of the remote keys, by store.
		Synced map[string]map[string]struct{} `json:"syncedPushSecrets,omitempty"`
	} `json:"status,omitzero"`
}

// externalSecrets: a PushSecret stands for what it has written to its stores.
func externalSecrets() System {
	kind := snapshot.GroupKind{Group: "external-secrets.io", Kind: "PushSecret"}
	return System{
		Wishes: snapshot.Wishes{Fields: []snapshot.FieldWish{keep[pushSecret](ofKind(kind))}},
		Teach:  func(g *links.Graph) { g.KnowServer(pushFinalizer, "external-secrets") },
		Assess: func(a *Assessment) {
			for _, o := range a.stakes(kind) {
				a.followPushed(o)
			}
		},
	}
}

func (a *Assessment) followPushed(o *Object) {
	fields, read := fieldsOf[pushSecret](o)
	chosen := cmp.Or(fields.Spec.DeletionPolicy, "None")
	t := thing{
		system: "external-secrets", kind: "secret", id: "of " + o.String(), holder: o, finalizer: pushFinalizer,
		policy: policy{destroys: chosen == "Delete", setting: "deletionPolicy: " + chosen + ", on " + o.String()},
		spare:  say("To keep the secrets in their store, change the policy first:").Run(a.patch(o, `{"spec":{"deletionPolicy":"None"}}`)...),
		tend:   say("They stay valid in their store, and are no longer updated. Delete them there if nothing reads them."),
	}
	if !read {
		t.policy = unread(o.String())
	}
	if !read || a.rendered() {
		a.follow(t)
	}
	for _, store := range slices.Sorted(maps.Keys(fields.Status.Synced)) {
		for _, key := range slices.Sorted(maps.Keys(fields.Status.Synced[store])) {
			t.id, t.location = key, store
			a.follow(t)
		}
	}
}
