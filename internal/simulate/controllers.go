package simulate

import (
	"fmt"
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/snapshot"
)

// afterWork runs then when a controller that starts now would have finished.
func (w *world) afterWork(then func()) {
	quick, slow := w.suppose(controllerIsQuick), w.suppose(controllerIsSlow)
	switch {
	case quick:
		w.after(0, then)
	case slow:
		w.after(slowWorkTime, then)
	default:
		w.after(workTime, then)
	}
}

// serving reports whether one of the controllers can do its job now, and if not, why the first cannot.
func (w *world) serving(servers *links.Servers) (served bool, why string) {
	for _, c := range servers.Controllers {
		reason := w.unable(c)
		if reason == "" {
			return true, ""
		}
		if why == "" {
			why = reason
		}
	}
	return false, why
}

// unable says why a controller cannot do its job now, or "" if it can.
func (w *world) unable(c links.Controller) string {
	if details := c.Workload.Spec().Workload; details != nil && details.Replicas == 0 {
		return fmt.Sprintf("its controller, %s, is scaled to zero", c)
	}
	since, stopped := w.stopped(c.Workload)
	lingers := w.variant == controllerIsQuick && w.now < since+gracePeriod
	rightless := w.gone(w.g.Find(links.Account(c.Workload))) || len(c.Grants) > 0 && !slices.ContainsFunc(c.Grants, w.stands)
	switch {
	case stopped && (!lingers || rightless):
		return fmt.Sprintf("its controller, %s, is deleted first", c)
	case rightless:
		return fmt.Sprintf("its controller, %s, loses its rights first", c)
	}
	return ""
}

func (w *world) stands(grant links.Grant) bool {
	return w.exists(grant.Binding) && w.exists(grant.Role)
}

// exists reports whether there is an object of that name now, be it one that a hook made.
func (w *world) exists(id snapshot.ID) bool {
	if o := w.g.Find(id); o != nil && !w.gone(o) {
		return true
	}
	return w.createdIndex(id) >= 0 && !w.gone(w.g.Namespace(id.Namespace))
}

// stopped reports whether a workload's last Pod has been told to go with none to follow it, and since when.
func (w *world) stopped(workload *Object) (since moment, stopped bool) {
	if !w.deleting(workload) && !w.deleting(w.g.Namespace(workload.Namespace)) {
		return 0, false
	}
	pods := w.g.Pods(workload)
	if len(pods) == 0 {
		s := w.state(workload)
		return s.since, s.gone && !s.orphaning
	}
	for _, pod := range pods {
		if !w.deleting(pod) {
			return 0, false
		}
		since = max(since, w.states[pod].since)
	}
	return since, true
}
