package extract

import (
	"cmp"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/read/hookscript"
	"github.com/audit/audit/internal/snapshot"
)

// workload is what the kinds with a Pod template have in common.
type workload struct {
	template    *corev1.PodTemplateSpec
	replicas    *int32
	pvcs        []corev1.PersistentVolumeClaim
	deletesPVCs bool
	expires     bool
}

func asWorkload(typed any) (workload, bool) {
	switch t := typed.(type) {
	case *appsv1.Deployment:
		return workload{template: &t.Spec.Template, replicas: t.Spec.Replicas}, true
	case *appsv1.ReplicaSet:
		return workload{template: &t.Spec.Template, replicas: t.Spec.Replicas}, true
	case *appsv1.DaemonSet:
		return workload{template: &t.Spec.Template}, true
	case *appsv1.StatefulSet:
		policy := t.Spec.PersistentVolumeClaimRetentionPolicy
		return workload{
			template: &t.Spec.Template, replicas: t.Spec.Replicas, pvcs: t.Spec.VolumeClaimTemplates,
			deletesPVCs: policy != nil && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
		}, true
	case *corev1.ReplicationController:
		return workload{template: cmp.Or(t.Spec.Template, &corev1.PodTemplateSpec{}), replicas: t.Spec.Replicas}, true
	case *batchv1.Job:
		return workload{template: &t.Spec.Template, expires: t.Spec.TTLSecondsAfterFinished != nil}, true
	case *batchv1.CronJob:
		return workload{template: &t.Spec.JobTemplate.Spec.Template}, true
	}
	return workload{}, false
}

// RawPod gives the whole template of a Pod's or workload's JSON, secrets included, for reading a hook's script.
// It is nil for any other kind.
func (x *Extractor) RawPod(gk snapshot.GroupKind, document []byte) *corev1.PodSpec {
	r, isBuiltIn := x.byKind[gk]
	if !isBuiltIn {
		return nil
	}
	typed := reflect.New(r.goType.Elem()).Interface()
	if decode(document, typed) != nil {
		return nil
	}
	if pod, isPod := typed.(*corev1.Pod); isPod {
		return &pod.Spec
	}
	if w, isWorkload := asWorkload(typed); isWorkload {
		return &w.template.Spec
	}
	return nil
}

func (x *Extractor) workloadDetails(o *snapshot.Object, w workload) *snapshot.Details {
	kept := &snapshot.Workload{
		Replicas: int(ptr.Deref(w.replicas, 1)), PodLabels: cloneLabels(w.template.Labels),
		DeletesPVCs: w.deletesPVCs, Expires: w.expires,
	}
	for i := range w.pvcs {
		kept.ClaimTemplates = append(kept.ClaimTemplates, snapshot.ClaimTemplate{
			Name: w.pvcs[i].Name, PVC: requestedPVC(w.pvcs[i].Annotations, &w.pvcs[i].Spec),
		})
	}
	pod := x.podSpec(o, &w.template.Spec, kept.ClaimTemplates)
	var u uses
	u.addPod(o.Namespace, pod.ServiceAccount, &w.template.Spec)
	for _, template := range kept.ClaimTemplates {
		u.addClass(template.Class)
	}
	return &snapshot.Details{Pod: pod, Workload: kept, Uses: u}
}

func (x *Extractor) podDetails(o *snapshot.Object, p *corev1.Pod) *snapshot.Details {
	pod := x.podSpec(o, &p.Spec, nil)
	pod.Node, pod.Phase = p.Spec.NodeName, string(p.Status.Phase)
	var u uses
	u.addPod(o.Namespace, pod.ServiceAccount, &p.Spec)
	return &snapshot.Details{Pod: pod, Uses: u}
}

func (x *Extractor) podSpec(o *snapshot.Object, spec *corev1.PodSpec, pvcs []snapshot.ClaimTemplate) *snapshot.PodSpec {
	pod := &snapshot.PodSpec{ServiceAccount: cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, "default")}
	// A volumeClaimTemplate replaces the volume of the same name.
	dataVolumes := lists.Set[string]{}
	for _, template := range pvcs {
		dataVolumes.Add(template.Name)
	}
	for i := range spec.Volumes {
		if volume, isData := dataVolume(&spec.Volumes[i]); isData && dataVolumes.Add(volume.Name) {
			pod.Volumes = append(pod.Volumes, volume)
		}
	}

	// An owned Pod repeats its owner's template, and there are thousands. Only an injected container may differ.
	isReplica := o.GroupKind == snapshot.PodKind && len(o.Owners) > 0
	addNodeNeeds(pod, spec, o.Namespace, isReplica)
	var pending unresolved
	for i, c := range containers(spec) {
		process := x.processes.start(c, o.Namespace)
		settings, lookups := x.containerSettings(i, c, process.Process)
		pod.Containers = append(pod.Containers, snapshot.Container{
			Name: c.Name, Init: i < len(spec.InitContainers), Image: hookscript.ImageName(c.Image), Program: process.Program,
			Version: x.imageVersion(c.Image), Mounts: x.dataMounts(c, process.Process, dataVolumes), Settings: settings,
		})
		pending.lookups = append(pending.lookups, lookups...)
		switch {
		case !isReplica && len(process.candidates) > 0:
			pending.candidates = append(pending.candidates, process.candidates)
		case len(spec.InitContainers)+len(spec.Containers) > 1 && len(process.addresses) > 0:
			pending.candidates = append(pending.candidates, process.addresses)
		}
	}
	x.addUnresolved(pod, pending)
	return pod
}

// containers lists the init containers, then the others.
func containers(spec *corev1.PodSpec) []*corev1.Container {
	all := make([]*corev1.Container, 0, len(spec.InitContainers)+len(spec.Containers))
	for i := range spec.InitContainers {
		all = append(all, &spec.InitContainers[i])
	}
	for i := range spec.Containers {
		all = append(all, &spec.Containers[i])
	}
	return all
}

func dataVolume(v *corev1.Volume) (snapshot.PodVolume, bool) {
	kept := snapshot.PodVolume{Name: v.Name}
	switch {
	case v.PersistentVolumeClaim != nil:
		kept.PVC = v.PersistentVolumeClaim.ClaimName
	case v.Ephemeral != nil:
		template := ptr.Deref(v.Ephemeral.VolumeClaimTemplate, corev1.PersistentVolumeClaimTemplate{})
		kept.Ephemeral = new(requestedPVC(template.Annotations, &template.Spec))
	case v.HostPath != nil:
		kept.HostPath, kept.HostPathType = v.HostPath.Path, string(ptr.Deref(v.HostPath.Type, ""))
	// The API server makes an emptyDir of a volume that has no source.
	case v.EmptyDir != nil, v.VolumeSource == corev1.VolumeSource{}:
		kept.EmptyDir = true
	default:
		return kept, false
	}
	return kept, true
}

func (x *Extractor) dataMounts(
	c *corev1.Container, process hookscript.Process, dataVolumes lists.Set[string],
) []snapshot.Mount {
	var mounts []snapshot.Mount
	for _, m := range c.VolumeMounts {
		if dataVolumes.Has(m.Name) {
			mounts = append(mounts, snapshot.Mount{
				Volume: m.Name, Path: m.MountPath, SubPath: cmp.Or(m.SubPath, m.SubPathExpr), ReadOnly: m.ReadOnly,
			})
		}
	}
	if len(mounts) > 0 {
		x.engines.setEngine(mounts, c, process)
	}
	for _, device := range c.VolumeDevices {
		if dataVolumes.Has(device.Name) {
			mounts = append(mounts, snapshot.Mount{Volume: device.Name, Path: device.DevicePath})
		}
	}
	return mounts
}
