package links

import (
	"path"
	"slices"
	"strings"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

// OperatorsOf lists the workloads that act on the instances of a CRD, going by their rights.
func (g *Graph) OperatorsOf(crd *Object) []Controller {
	if _, known := g.operators[crd]; !known {
		g.operators[crd] = g.findOperators(crd)
	}
	return g.operators[crd]
}

func (g *Graph) findOperators(crd *Object) []Controller {
	t, known := g.Defines(crd)
	if !known {
		return nil
	}
	watchers := lists.Filter(g.able(t.GroupKind, "watch", "update", "patch"), func(c Controller) bool { return c.explicit })
	best, _ := highest(watchers, func(c Controller) int {
		score := 0
		if g.shipsWithCRD(c.Workload, t.GroupKind) {
			score += 4
		}
		if g.writesStatus(c, t.GroupKind) {
			score += 2
		}
		if slices.ContainsFunc(c.Grants, func(grant Grant) bool { return grant.On(t.Group, t.Resource, "", "update", "patch") == ExplicitRight }) {
			score++
		}
		return score
	})
	// A second installation of the same operator serves as well, though the CRD came with the first.
	return lists.Filter(watchers, func(c Controller) bool {
		return slices.ContainsFunc(best, func(b Controller) bool { return b.Workload == c.Workload || sameProgram(b.Workload, c.Workload) })
	})
}

// Reconciles reports whether a workload does more with a CRD's instances than make or read them: it may write their
// status, or has written it or a finalizer.
func (g *Graph) Reconciles(c Controller, crd *Object) bool {
	t, _ := g.Defines(crd)
	return g.writesStatus(c, t.GroupKind) || slices.ContainsFunc(g.Instances(crd), func(o *Object) bool {
		return slices.ContainsFunc(o.Managers, func(m snapshot.Manager) bool {
			return (m.Status || len(m.Finalizers) > 0) && Runs(c.Workload, m.Name)
		})
	})
}

// Provisioner names who would erase a volume; it is empty for a static volume that nobody can erase.
func Provisioner(volume *Object) string {
	if name := volume.Annotations[snapshot.ProvisionedByAnnotation]; name != "" {
		return name
	}
	if details := volume.Spec().Volume; details != nil {
		return details.Driver
	}
	return ""
}

// ErasersOf works out which workloads are the provisioner of that name: those that may delete volumes and came in
// one release with its CSIDriver or StorageClass, or, as a guess, go by its name. Outside is set if the cluster knows the name.
func (g *Graph) ErasersOf(provisioner string) *Servers {
	index := g.controllerIndex()
	if index.erasers[provisioner] != nil {
		return index.erasers[provisioner]
	}
	signs := lists.Filter(g.OfKind(snapshot.StorageClassKind), func(class *Object) bool { return class.Spec().Provisioner == provisioner })
	known := len(signs) > 0
	// Any chart may hold a class for someone else's driver, so a class counts only where nothing else stands for it.
	if driver := g.Find(snapshot.CSIDriverKind.Named("", provisioner)); driver != nil {
		signs, known = []*Object{driver}, true
	} else if strings.HasPrefix(provisioner, "kubernetes.io/") {
		signs = nil
	}
	able := lists.Filter(g.able(snapshot.VolumeKind, "delete"), func(c Controller) bool { return c.explicit })
	best, score := highest(able, func(c Controller) int {
		key, marked := c.Workload.MarkedFor()
		switch {
		case marked && slices.ContainsFunc(signs, func(sign *Object) bool { other, _ := sign.MarkedFor(); return other == key }):
			return 2
		case namedAfter(c.Workload, provisioner):
			return 1
		}
		return 0
	})
	if score == 0 {
		best = nil
	}
	index.erasers[provisioner] = &Servers{Controllers: best, Guessed: score == 1, Outside: known}
	return index.erasers[provisioner]
}

// namedAfter reports whether a workload's name holds the most specific word of a provisioner's: "ebs" of
// "ebs.csi.aws.com", "local" of "rancher.io/local-path".
func namedAfter(workload *Object, provisioner string) bool {
	telling := lists.Filter(words(path.Base(provisioner)), func(word string) bool { return !commonWord(word) && word != "csi" && word != "driver" })
	return len(telling) > 0 && slices.Contains(words(workload.Name), telling[0])
}
