package links

import (
	"slices"
	"strings"
	"unicode"

	"github.com/audit/audit/internal/snapshot"
)

// ServingWorkloads lists the workloads that run for good, and so may be controllers. Each is the top of its chain.
func (g *Graph) ServingWorkloads() []*Object { return g.controllerIndex().workloads }

// Serving reports whether an object is one of ServingWorkloads.
func (g *Graph) Serving(o *Object) bool {
	finite := o.GroupKind == snapshot.JobKind || o.GroupKind == snapshot.CronJobKind
	return IsWorkload(o.GroupKind) && !finite && o.Spec().Pod != nil && g.WorkloadAbove(o) == nil && !g.Idle(o)
}

// EmpoweredWorkloads lists the serving workloads that have any right on a resource. Most have none.
func (g *Graph) EmpoweredWorkloads() []*Object { return g.controllerIndex().empowered }

// running lists the serving workloads for which Runs holds.
func (g *Graph) running(name string) []*Object {
	index := g.controllerIndex()
	if index.named == nil {
		index.named = map[string][]*Object{}
		for _, workload := range index.workloads {
			for _, own := range namesOf(workload) {
				if own = squash(own); own != "" && !endsWith(index.named[own], workload) {
					index.named[own] = append(index.named[own], workload)
				}
			}
		}
	}
	return index.named[squash(name)]
}

func endsWith(objects []*Object, o *Object) bool {
	return len(objects) > 0 && objects[len(objects)-1] == o
}

// likeness is how well a field manager's name fits a workload.
type likeness int

const (
	unlike likeness = iota
	// vaguelyLike is a fit on a name that many programs have, such as "manager".
	vaguelyLike
	like
)

// resembles compares a field manager with a workload. By convention a manager is named after its program.
func resembles(workload *Object, manager string) likeness {
	wanted := squash(manager)
	if wanted == "" || !slices.ContainsFunc(namesOf(workload), func(name string) bool { return squash(name) == wanted }) {
		return unlike
	}
	if commonWord(wanted) {
		return vaguelyLike
	}
	return like
}

// Runs reports whether a workload, or one of its programs or images, goes by that name.
func Runs(workload *Object, name string) bool { return resembles(workload, name) != unlike }

func namesOf(workload *Object) []string {
	names := []string{workload.Name}
	if pod := workload.Spec().Pod; pod != nil {
		for _, c := range pod.Containers {
			names = append(names, c.Program, c.Image, c.Name)
		}
	}
	return names
}

// sameProgram reports whether two workloads run the same images and commands.
func sameProgram(a, b *Object) bool {
	podA, podB := a.Spec().Pod, b.Spec().Pod
	return podA != nil && podB != nil && slices.EqualFunc(podA.Containers, podB.Containers, func(x, y snapshot.Container) bool {
		return x.Image == y.Image && x.Program == y.Program
	})
}

// squash makes "PrometheusOperator" and "prometheus-operator" equal.
func squash(name string) string { return strings.Join(words(name), "") }

func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// commonWord reports whether a word is in too many names to tell any apart.
func commonWord(word string) bool {
	switch word {
	case "manager", "controller", "controllermanager", "operator", "main", "app", "server", "agent", "webhook", "service", "system",
		"finalizer", "finalizers", "cleanup", "resource", "resources", "protection", "delete", "deletion", "cluster", "api", "apps",
		"kubernetes", "kube", "k8s", "example", "com", "org", "net", "dev", "test", "cloud":
		return true
	}
	return len(word) < 3
}

// sharesWord reports whether a telling word of the text is also in one of the workload's names.
func sharesWord(workload *Object, text string) bool {
	own := words(strings.Join(namesOf(workload), " "))
	return slices.ContainsFunc(words(text), func(word string) bool { return !commonWord(word) && slices.Contains(own, word) })
}

// ByHand reports whether a field manager is a tool that applies what people wrote, and so no controller of it.
func (g *Graph) ByHand(manager string) bool {
	verdict, known := g.byHand[manager]
	if !known {
		tools := []string{"helm", "kubectl", "kustomize", "kapp", "oc", "k9s", "kubeadm", "terraform", "hashicorp", "pulumi", "mozilla"}
		verdict = manager == "" || manager == "before-first-apply" || slices.Contains(g.appliers, manager) ||
			slices.ContainsFunc(words(manager), func(word string) bool { return slices.Contains(tools, word) })
		g.byHand[manager] = verdict
	}
	return verdict
}

// controlPlane reports whether a field manager is one of Kubernetes' own components.
func controlPlane(manager string) bool {
	return strings.HasPrefix(manager, "kube-controller-manager") || manager == "kube-apiserver" || manager == "kube-scheduler" ||
		manager == "kubelet" || manager == "k3s" || manager == "clusterrole-aggregation-controller"
}

// Authors lists the field managers that hold an object's content or, where it has none, its metadata.
func Authors(o *Object) []string {
	var body, other []string
	for _, manager := range o.Managers {
		switch {
		case controlPlane(manager.Name):
		case manager.Body:
			body = append(body, manager.Name)
		case !manager.Status:
			other = append(other, manager.Name)
		}
	}
	if len(body) > 0 {
		return body
	}
	return other
}

// WrittenByHelm reports whether Helm, as a program or as another's library, holds fields of the object.
func WrittenByHelm(o *Object) bool {
	return slices.ContainsFunc(o.Managers, func(m snapshot.Manager) bool { return slices.Contains(words(m.Name), "helm") })
}
