# shellcheck shell=bash disable=SC2154
# The functions of a plan's script, which sets their variables. A script holds
# only those that it calls. Each has no blank line inside, and runs on bash 3.2.

check_cluster() {
  local uid
  [[ $(helm version --short) =~ $helm_version ]] ||
    die "this plan was made for another version of Helm"
  [[ -n $cluster ]] || return 0
  uid=$(uid_of namespace/kube-system '')
  [[ $uid == "$cluster" ]] || die "this plan was made for another cluster"
}

# Prints yes, or no if an earlier run has uninstalled the release.
is_installed() {
  local newest
  newest=$(newest_record "$namespace") || exit
  case $newest in
    '') echo no ;;
    *" uninstalled $record") [[ -n ${folder-} ]] && echo no || echo yes ;;
    *" $record") echo yes ;;
    *) die "release $release has changed since this plan was made" ;;
  esac
}

# has_status STATUS stops unless the release has it. '' stands for no release.
has_status() {
  local newest
  newest=$(newest_record "$namespace") || exit
  newest=${newest#* }
  [[ ${newest%% *} == "$1" ]] ||
    die "release $release is ${newest%% *}${1:+, not $1}"
}

begin_saving() {
  umask 077
  mkdir -p "$folder/objects"
  [[ -f $folder/plan ]] || echo "$record $planned" >"$folder/plan"
  [[ $(<"$folder/plan") == "$record $planned" ]] ||
    die "$folder holds the files of another plan"
}

# save OBJECT NAMESPACE UID writes it to a file. A later run saves what has not
# been deleted again, but not the volumes and the record, which it has edited.
save() (
  umask 077
  if [[ -f $folder/saved ]]; then
    [[ $1 != pv/* && $3 != "$record" && ! -f $folder/undoing ]] || exit 0
    found=$(lookup "$1" -n "$2" \
      -o 'jsonpath={.metadata.uid}{.metadata.deletionTimestamp}') || exit
    [[ $found == "$3" ]] || exit 0
  else
    exists "$@" || exit 0
  fi
  kubectl get "$1" -n "$2" -o json --show-managed-fields >"$folder/objects/new"
  mv "$folder/objects/new" "$folder/objects/$3.json"
)

begin_undo() {
  local newest
  [[ -f $folder/saved ]] || die "the uninstall had not begun: nothing to undo"
  [[ ! -f $folder/finished ]] || die "finish.sh has made the uninstall final"
  [[ ! -f $folder/undone ]] || { echo 'It has been undone already.' && exit; }
  newest=$(newest_record "$namespace") || exit
  [[ -z $newest || $newest == *" $record" || -f $folder/undoing ]] ||
    die "release $release has changed since it was uninstalled"
}

end_undo() {
  has_status deployed
  [[ -z ${failed-} ]] || die "not all was restored; see above, and run this again"
  touch "$folder/undone"
  say "The saved objects hold Secrets. Remove them now: $folder"
}

# roll_back REVISION FLAG... first gives that record its old content. It runs no
# hooks: what they do to the restored data has not been simulated.
roll_back() (
  set +x
  records=$HELM_DRIVER/sh.helm.release.v1.$release.v
  newest=$(newest_record "$namespace")
  if [[ -z $newest ]]; then
    touch "$folder/history-lost"
    restore "$records$1" "$namespace" "$record"
  elif [[ $newest == *" $record" || $newest == "$1 "* && -f $folder/history-lost ]]; then
    data=$(saved_field "$record" '{.data}')
    labels=$(saved_field "$record" '{.metadata.labels}')
    printf '{"metadata": {"labels": %s}, "data": %s}' "$labels" "$data" |
      kubectl patch "$records$1" -n "$namespace" --patch-file /dev/stdin
  elif [[ $newest == *' deployed '* ]]; then
    exit
  elif [[ $newest == *' pending-rollback '* ]]; then
    kubectl delete "$records${newest%% *}" -n "$namespace"
  fi
  helm rollback "$release" "$@" --no-hooks -n "$namespace" --timeout "${timeout}s"
)

# try_restore is restore, but lets the script go on if it fails.
try_restore() { (restore "$@") || failed=yes timeout=5; }

# restore OBJECT NAMESPACE UID [PATCH] creates it unless it exists. It gets its
# old field managers, or a server-side apply would remove what they had set.
restore() {
  local file=$folder/objects/$3.json deadline=$((SECONDS + timeout))
  local patch=${4:-'{}'} error='it is still terminating' found managers
  local assigned='{"status": null, "metadata": {"uid": null,
    "resourceVersion": null, "creationTimestamp": null, "generation": null,
    "deletionTimestamp": null, "deletionGracePeriodSeconds": null,
    "ownerReferences": null}}'
  [[ -f $file ]] || return 0
  if [[ $1 == service/* && $(saved_field "$3" '{.spec.clusterIP}') != None ]]; then
    patch='{"spec": {"clusterIP": null, "clusterIPs": null}}'
  fi
  while :; do
    found=$(lookup "$1" -n "$2" \
      -o 'jsonpath={.metadata.uid} {.metadata.deletionTimestamp}') || exit
    [[ $found != *' ' ]] || return 0
    if [[ -z $found ]] && error=$(
      kubectl patch --local -f "$file" --type merge -p "$assigned" -o json |
        kubectl patch --local -f - --type merge -p "$patch" -o json |
        kubectl create -f - 2>&1
    ); then
      say "$error"
      managers=$(saved_field "$3" '{.metadata.managedFields}')
      printf '{"metadata": {"managedFields": %s}}' "${managers:-null}" |
        kubectl patch "$1" -n "$2" --type merge --patch-file /dev/stdin >/dev/null
      [[ $1 != crd/* ]] || kubectl wait "$1" --for condition=Established
      return 0
    fi
    ((SECONDS < deadline)) || die "cannot restore $1${2:+ in $2}: $error"
    sleep 1
  done
}

# same_data SECRET NAMESPACE UID gives it the saved data again.
same_data() (
  set +x
  [[ -f $folder/objects/$3.json ]] || exit 0
  data=$(saved_field "$3" '{.data}')
  set_data "$1" "$2" "$data"
)

# unbind VOLUME PVC_UID lets a new PVC of the old name have the volume.
unbind() {
  local ref uid deadline=$((SECONDS + timeout))
  ref=$(kubectl get "$1" -o \
    'jsonpath={.spec.claimRef.uid} {.spec.claimRef.namespace} {.spec.claimRef.name}')
  [[ $ref == "$2 "* ]] || return 0
  ref=${ref#* }
  while :; do
    uid=$(lookup "pvc/${ref#* }" -n "${ref% *}" \
      -o 'jsonpath={.metadata.uid} {.metadata.deletionTimestamp}')
    [[ $uid != "$2 " ]] || return 0
    [[ $uid == "$2 "* ]] || break
    ((SECONDS < deadline)) || die "pvc/${ref#* } is still terminating"
    sleep 1
  done
  kubectl patch "$1" -p '{"spec": {"claimRef": {"uid": null, "resourceVersion": null}}}'
}

# bound PVC NAMESPACE VOLUME waits until the PVC has that volume.
bound() {
  local volume
  volume=$(kubectl get "$1" -n "$2" -o 'jsonpath={.spec.volumeName}')
  [[ $volume == "$3" ]] ||
    die "something has made $1 in $2 again, without volume $3: stop that, delete the PVC, and run this again"
  kubectl wait "$1" -n "$2" --timeout "${timeout}s" \
    --for 'jsonpath={.status.phase}=Bound'
}

# relink OBJECT NAMESPACE UID [OWNER NAMESPACE UID]... restores its owners.
relink() {
  local object=$1 in=$2 owners uid
  [[ -f $folder/objects/$3.json ]] || return 0
  uid=$(uid_of "$1" "$2")
  [[ -n $uid ]] || return 0
  owners=$(saved_field "$3" '{.metadata.ownerReferences}')
  shift 3
  while (($#)); do
    uid=$(uid_of "$1" "$2")
    [[ -n $uid ]] || { say "$object stays without its owner, $1." && return; }
    owners=${owners//$3/$uid}
    shift 3
  done
  kubectl patch "$object" -n "$in" --type merge \
    -p "{\"metadata\": {\"ownerReferences\": $owners}}"
}

# reset_policy VOLUME POLICY changes only a volume that is in use.
reset_policy() {
  [[ $(lookup "$1" -o 'jsonpath={.status.phase}') == Bound ]] || return 0
  kubectl patch "$1" -p "{\"spec\": {\"persistentVolumeReclaimPolicy\": \"$2\"}}"
}

saved_field() {
  kubectl patch --local -f "$folder/objects/$1.json" --type merge -p '{}' \
    -o "jsonpath=$2"
}

drop_history() {
  local newest
  [[ ! -f $folder/undoing ]] || die "undo.sh has been run"
  newest=$(newest_record "$namespace") || exit
  [[ $newest == *" uninstalled $record" || -z $newest && -f $folder/saved ]] ||
    die "release $release is not as the uninstall leaves it"
  touch "$folder/finished"
  [[ -z $newest ]] || helm uninstall "$release" -n "$namespace"
}

# erase_volume VOLUME '' UID PVC_UID erases it if that PVC has released it.
erase_volume() {
  local state
  exists "$@" || return 0
  state=$(kubectl get "$1" -o 'jsonpath={.status.phase} {.spec.claimRef.uid}')
  [[ $state == "Released $4" ]] || { say "$1 is in use, and stays." && return; }
  set_policy "$1" "$2" "$3" Delete
  await "$1" "$2" "$3"
}

save_values() {
  rm -f "$values"
  (umask 077 && set -C &&
    helm get values "$release" -n "$namespace" -o yaml >"$values")
}

# have_values NAMESPACE ends the script if the move is over.
have_values() {
  [[ ! -f $values ]] || return 0
  helm status "$release" -n "$1" >/dev/null ||
    die "$values is missing: run this in the folder of the first run"
  echo "Release $release is in namespace $1 already."
  exit
}

# try_install UID... -- COMMAND... stops if a hook would replace another object.
try_install() (
  set +x
  known=' '
  while [[ $1 != -- ]]; do known+="$1 " && shift; done
  shift
  hooks=$("$@" | sed -n '/^HOOKS:$/,/^MANIFEST:$/p' | sed '1d;$d')
  line='{{.metadata.uid}} {{.kind}}/{{.metadata.name}}{{"\n"}}'
  # kubectl complains of hooks that have no name, and lists the others.
  found=$(printf '%s\n' "$hooks" | kubectl get -f - --ignore-not-found \
    -o "go-template={{range .items}}$line{{else}}{{if .metadata.uid}}$line{{end}}{{end}}" \
    2>/dev/null) || true
  while read -r uid object; do
    [[ -z $uid || $known == *" $uid "* ]] ||
      die "a hook of the new chart would replace $object"
  done <<<"$found"
)

# install_again NAMESPACE COMMAND... starts anew after an install that stopped.
install_again() {
  local newest
  new_namespace=$1
  shift
  newest=$(newest_record "$new_namespace")
  if [[ $newest != *' deployed '* ]]; then
    [[ -z $newest ]] || kubectl delete -n "$new_namespace" \
      "$HELM_DRIVER/sh.helm.release.v1.$release.v${newest%% *}"
    trap 'trap "" HUP INT TERM; keep_adopted >/dev/null 2>&1' EXIT
    trap 'exit 1' HUP INT TERM
    "$@" >/dev/null
  fi
  keep_adopted
  trap - EXIT HUP INT TERM
}

keep_adopted() {
  ((${#adopted[@]} == 0)) || mark_keep "$new_namespace" any "${adopted[@]}"
}

# wait_ready NAMESPACE waits for the workloads of the release there.
wait_ready() {
  local marks='{.metadata.annotations.meta\.helm\.sh/release' line workloads
  local owner strategy in name
  line="$marks-namespace}/$marks-name} -{.spec.updateStrategy.type}"
  line+=' {.metadata.namespace} {.kind}/{.metadata.name}{"\n"}'
  workloads=$(kubectl get deployments,statefulsets,daemonsets -A \
    -l app.kubernetes.io/managed-by=Helm -o "jsonpath={range .items[*]}$line{end}")
  while read -r owner strategy in name; do
    [[ $owner != "$1/$release" || $strategy == -OnDelete ]] ||
      kubectl rollout status "$name" -n "$in" --timeout "${timeout}s"
  done <<<"$workloads"
}

# mark_keep NAMESPACE all|any KIND/[NAMESPACE/]NAME... marks objects keep in
# the stored manifest; "all" fails unless it has every one. A throwaway chart
# indents each into a List that has the mark, and changes no other byte of the
# record. That holds secrets, and is never written to disk.
mark_keep() (
  set +x
  name=$(newest_record "$1")
  name=$HELM_DRIVER/sh.helm.release.v1.$release.v${name%% *}
  read='.data.release | base64decode' write=stringData
  [[ $HELM_DRIVER == secret ]] || read=.data.release write=data
  chart=$(mktemp -d)
  trap 'rm -rf "$chart"' EXIT
  mkdir "$chart/templates"
  echo '{apiVersion: v2, name: edit, version: 1.0.0}' >"$chart/Chart.yaml"
  printf '%s\n' "${@:3}" >"$chart/keep"
  cat >"$chart/templates/record.yaml" <<'TEMPLATE'
{{- $old := (mustFromJson .Values.record).manifest }}
{{- $keep := compact (.Files.Lines "keep") }}{{ $missing := $keep }}
{{- $head := "\napiVersion: v1\nkind: List\nmetadata: %s\nitems:\n-\n" }}
{{- $mark := `{annotations: {helm.sh/resource-policy: keep}}` }}
{{- $texts := list }}
{{- range $text := regexSplit `(?m)^---` $old -1 }}
  {{- $doc := fromYaml $text }}{{ $lists := list }}{{ $found := false }}
  {{- $items := $doc.items | default (list $doc) }}
  {{- $was := ($doc.metadata | default dict).annotations | default dict }}
  {{- range $item := $items }}
    {{- $group := regexFind `^.*/` (toString .apiVersion) | trimSuffix "/" }}
    {{- $kind := print .kind "." $group | trimSuffix "." }}
    {{- $m := .metadata | default dict }}{{ $meta := "{}" }}
    {{- $in := $m.namespace | default $.Release.Namespace }}
    {{- range list (print $kind "/" $m.name) (print $kind "/" $in "/" $m.name) }}
      {{- if has . $keep }}
        {{- $meta = $mark }}{{ $missing = without $missing . }}{{ $found = true }}
      {{- end }}
    {{- end }}
    {{- $body := $text }}
    {{- if $doc.items }}{{ $body = print (toJson $item) "\n" }}{{ end }}
    {{- $body = regexReplaceAll `(?m)^(.)` $body "  ${1}" }}
    {{- $lists = append $lists (print (printf $head $meta) $body) }}
  {{- end }}
  {{- if and $found (not (hasKey $was "helm.sh/resource-policy")) }}
    {{- range $i, $list := $lists }}
      {{- $exact := not (and $doc.items (regexMatch `[ ,\[]-?\d{16}` $text)) }}
      {{- if not (and $exact (deepEqual (fromYaml $list).items (list (index $items $i)))) }}
        {{- fail "a document cannot be marked without changing it" }}
      {{- end }}
    {{- end }}
    {{- $source := regexFind `^\n# Source: .*` $text }}
    {{- $text = print $source (join (print "---" $source) $lists) }}
  {{- end }}
  {{- $texts = append $texts $text }}
{{- end }}
{{- if and $missing (eq .Values.need "all") }}
  {{- fail (print "not in the manifest: " $missing) }}
{{- end }}
{{- $from := print `"manifest":` (toJson $old) }}
{{- if not (contains $from .Values.record) }}
  {{- fail "the record was not written by Helm" }}
{{- end }}
{{- $to := print `"manifest":` (toJson (join "---" $texts)) }}
record: {{ replace $from $to .Values.record | b64enc }}
TEMPLATE
  edited=$(kubectl get "$name" -n "$1" -o "go-template={{$read}}" |
    base64 -d | gzip -dcf |
    helm template "$chart" -n "$1" --set "need=$2" --set-file record=- |
    sed -n 's/^record: //p' | grep . | base64 -d | gzip | base64 | tr -d '\n')
  printf '{"%s": {"release": "%s"}}' "$write" "$edited" |
    kubectl patch "$name" -n "$1" --type merge --patch-file /dev/stdin
)

# newest_record NAMESPACE prints the last revision, its status and UID.
newest_record() {
  local line='{.metadata.labels.version} {.metadata.labels.status} '
  line+='{.metadata.uid}{"\n"}'
  kubectl get "$HELM_DRIVER" -n "$1" -l "owner=helm,name=$release" \
    --field-selector "${readable-}" -o "jsonpath={range .items[*]}$line{end}" |
    sort -n | tail -n 1
}

# repoint CRD OLD NEW KEY moves a conversion webhook, and the annotation that
# names its CA, to a new namespace.
repoint() {
  local at=.spec.conversion.webhook.clientConfig.service service ca to
  local key=$4
  service=$(kubectl get "crd/$1" -o "jsonpath={$at.namespace}/{$at.name}")
  if [[ $service == "$2"/* ]]; then
    kubectl get "service/${service#*/}" -n "$3" -o name
    to="\"path\": \"${at//.//}/namespace\", \"value\": \"$3\""
    kubectl patch "crd/$1" --type json -p "[{\"op\": \"replace\", $to}]"
  fi
  ca=$(kubectl get "crd/$1" -o "jsonpath={.metadata.annotations.${key//./\\.}}")
  [[ $ca != "$2"/* ]] || kubectl annotate "crd/$1" --overwrite "$key=$3/${ca#*/}"
}

# retain_claims STATEFULSET NAMESPACE UID stops it from owning its PVCs.
retain_claims() {
  local policy='{"whenDeleted": "Retain"}' generation
  exists "$@" || return 0
  generation=$(kubectl patch "$1" -n "$2" -o 'jsonpath={.metadata.generation}' \
    -p "{\"spec\": {\"persistentVolumeClaimRetentionPolicy\": $policy}}")
  kubectl wait "$1" -n "$2" --timeout "${timeout}s" \
    --for "jsonpath={.status.observedGeneration}=$generation"
}

# drop_owner OBJECT NAMESPACE OWNER_UID removes one owner reference.
drop_owner() {
  local owner="{\"\$patch\": \"delete\", \"uid\": \"$3\"}"
  kubectl patch "$1" -n "$2" -p "{\"metadata\": {\"ownerReferences\": [$owner]}}"
}

# set_policy VOLUME '' UID POLICY sets its reclaim policy.
set_policy() {
  exists "$@" || return 0
  kubectl patch "$1" -p "{\"spec\": {\"persistentVolumeReclaimPolicy\": \"$4\"}}"
}

# still_retained stops unless all of these volumes exist, with the policy Retain.
still_retained() {
  local columns=A:.metadata.name,B:.spec.persistentVolumeReclaimPolicy
  local policies name policy
  policies=$(kubectl get "${retained[@]}" --no-headers -o "custom-columns=$columns") ||
    die "a volume that was to be retained cannot be read"
  while read -r name policy; do
    [[ $policy == Retain ]] ||
      die "something has set the reclaim policy of pv/$name to $policy"
  done <<<"$policies"
}

# copy_secret SECRET NAMESPACE UID COPY copies its data, unless that was done.
copy_secret() (
  set +x
  uid=$(uid_of "secret/$4" "$2")
  [[ -z $uid ]] || exit 0
  exists "$@" || die "$1 in $2 has been deleted since this plan was made"
  data=$(kubectl get "$1" -n "$2" -o 'jsonpath={.data}')
  printf '{"apiVersion": "v1", "kind": "Secret", "data": %s, "metadata": {
    "name": "%s", "annotations": {"audit/copy-of": "%s", "audit/kept": "%s"}}}' \
    "${data:-null}" "$4" "${1#*/}" "$namespace/$release $planned" |
    kubectl create -n "$2" -f -
)

# restore_secret SECRET NAMESPACE COPY WORKLOAD... restarts those if it differed.
restore_secret() (
  set +x
  data=$(kubectl get "secret/$3" -n "$2" -o 'jsonpath={.data}')
  changed=$(set_data "$1" "$2" "$data")
  [[ -z $changed ]] || say "$changed"
  [[ -z $changed || $# == 3 ]] || kubectl rollout restart -n "$2" "${@:4}"
)

# set_data SECRET NAMESPACE DATA prints nothing if it has that data already.
set_data() {
  local now
  now=$(kubectl get "$1" -n "$2" -o 'jsonpath={.data}') || exit
  [[ -z $3 || $now == "$3" ]] || printf '{"data": %s}' "$3" |
    kubectl patch "$1" -n "$2" --patch-file /dev/stdin
}

# note_kept OBJECT NAMESPACE UID annotates it. Nothing depends on that.
note_kept() {
  exists "$@" || return 0
  kubectl annotate "$1" -n "$2" --overwrite \
    "audit/kept=$namespace/$release $planned" || true
}

# erase_directory NODE PATH empties a directory, with a Job that sees no other.
erase_directory() {
  local deadline=$((SECONDS + timeout)) paths path used job
  while :; do
    paths=$(kubectl get pods -A --field-selector \
      "spec.nodeName=$1,status.phase!=Succeeded,status.phase!=Failed" \
      -o 'jsonpath={range ..hostPath}{.path}{"\n"}{end}')
    used=no
    while IFS= read -r path; do
      [[ $path/ != "$2"/* ]] || used=yes
    done <<<"$paths"
    [[ $used == yes ]] || break
    ((SECONDS < deadline)) || die "a Pod on $1 still mounts $2"
    sleep 1
  done
  job=$(
    kubectl create -n "$eraser_namespace" -o name -f - <<JOB
apiVersion: batch/v1
kind: Job
metadata: {generateName: erase-directory-}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: $timeout
  ttlSecondsAfterFinished: 600
  template:
    spec:
      nodeName: "$1"
      restartPolicy: Never
      automountServiceAccountToken: false
      tolerations: [{operator: Exists}]
      containers:
        - name: erase
          image: "$eraser_image"
          command: [find, /target, -xdev, -mindepth, "1", -delete]
          volumeMounts: [{name: target, mountPath: /target}]
      volumes: [{name: target, hostPath: {path: "$2"}}]
JOB
  )
  kubectl wait "$job" -n "$eraser_namespace" --timeout "${timeout}s" \
    --for condition=Complete
  kubectl delete "$job" -n "$eraser_namespace" --cascade=foreground \
    --timeout "${timeout}s"
}

# no_new_instances TYPE TIME UID... stops if it has one that is newer than those.
no_new_instances() {
  local found
  found=$(lookup "$1" -A -o "$(ages)") || exit
  all_known "$found" "${@:2}"
}

# no_new_pvcs NAMESPACE TIME UID... stops if it has one that is newer than those.
no_new_pvcs() {
  local found
  found=$(kubectl get pvc -n "$1" -o "$(ages)")
  all_known "$found" "${@:2}"
}

# nothing_new_in NAMESPACE TIME UID... stops if it holds something newer. What
# has an owner is that owner's, and does not count unless it is a PVC.
nothing_new_in() {
  local types found stored
  # kubectl fails if an aggregated API is down, but lists the other types.
  types=$(kubectl api-resources --namespaced --verbs list,delete -o name 2>/dev/null |
    grep -Ev '^(events|endpoints|endpointslices|leases)(\.|$)' | paste -sd, -) || true
  types=,$types,
  for stored in ${converted[@]+"${converted[@]}"}; do
    types=${types/,${stored%%.*}.${stored#*.*.},/,$stored,}
  done
  types=${types#,}
  found=$(kubectl get "${types%,}" -n "$1" -o "$(ages)") || [[ -n ${incomplete-} ]] ||
    die "cannot list all that is in namespace $1"
  found=$(awk '$3 == "-" || $4 == "PersistentVolumeClaim"' <<<"$found")
  all_known "$found" "${@:2}"
}

# ages is an output format: creation time, UID, why it may not count, and name.
ages() {
  # shellcheck disable=SC2016
  printf %s 'go-template={{range .items}}{{$m := .metadata}}' \
    '{{$m.creationTimestamp}} {{$m.uid}} {{if $m.ownerReferences}}owned' \
    '{{else if and $m.annotations (index $m.annotations "helm.sh/hook")}}hook' \
    '{{else}}-{{end}} {{.kind}} {{with $m.namespace}}{{.}}/{{end}}{{$m.name}}' \
    '{{"\n"}}{{end}}'
}

all_known() {
  local created uid object
  while read -r created uid _ object; do
    [[ $created < $2 || " ${*:3} " == *" $uid "* ]] ||
      die "$object was created after this plan, and may be deleted: plan again"
  done <<<"$1"
}

# remove_if_remade ROLE... deletes those that have come back, empty of all but rules.
remove_if_remade() {
  local role found
  sleep 2
  for role; do
    found=$(lookup "$role" -o \
      'jsonpath=is{.metadata.labels}{.metadata.annotations}{.aggregationRule}')
    [[ $found != is ]] || kubectl delete "$role" --ignore-not-found
  done
}

# unregister CONFIGURATION UID [NAMESPACE/SERVICE UID]... is "remove", but also
# accepts one that an operator has created again for the same Services.
unregister() {
  local uid others=
  uid=$(uid_of "$1" '')
  [[ -n $uid ]] || return 0
  [[ $uid == "$2" ]] || others=$(other_calls "$1" "${@:3}")
  [[ -z $others ]] || uid=$2
  remove "$1" '' "$uid"
}

# remove_if_calls CONFIGURATION [NAMESPACE/SERVICE UID]... deletes it if it calls
# nothing else, and is no release's.
remove_if_calls() {
  local found others
  found=$(lookup "$1" -o 'jsonpath=is{.metadata.annotations.meta\.helm\.sh/release-name}')
  [[ $found == is ]] || return 0
  others=$(other_calls "$@")
  [[ -z $others ]] || { say "$1 exists again, and stays: it calls other Services." && return; }
  kubectl delete "$1" --ignore-not-found --timeout "${timeout}s"
}

# other_calls CONFIGURATION [NAMESPACE/SERVICE UID]... prints what else it calls.
# A Service that has another UID now, or cannot be read, counts as another.
other_calls() {
  local each='{.clientConfig.service.namespace}/{.clientConfig.service.name}' calls uid
  calls=$(lookup "$1" -o "jsonpath={range .webhooks[*]}$each{\"\\n\"}{end}") || exit
  shift
  while (($#)); do
    uid=$(uid_of "service/${1#*/}" "${1%/*}" 2>/dev/null) || uid=unknown
    [[ -n $uid && $uid != "$2" ]] || calls=$(grep -Fxv "$1" <<<"$calls") || true
    shift 2
  done
  printf %s "$calls"
}

# remove_hook OBJECT NAMESPACE deletes an object if a delete hook made it.
remove_hook() {
  local found
  found=$(lookup "$1" -n "$2" \
    -o 'jsonpath={.metadata.uid} {.metadata.annotations.helm\.sh/hook}')
  [[ $found != *-delete* ]] || remove "$1" "$2" "${found%% *}"
}

# remove OBJECT NAMESPACE UID begins its deletion.
remove() {
  exists "$@" || return 0
  kubectl delete "$1" -n "$2" --ignore-not-found --wait=false
  await "$@"
}

# await OBJECT NAMESPACE UID adds it to what the next "settle" waits for.
await() { awaited+=("$@"); }

settle() {
  local deadline=$((SECONDS + timeout)) found said=
  set -- ${awaited[@]+"${awaited[@]}"}
  awaited=()
  while (($#)); do
    found=$(lookup "$1" -n "$2" \
      -o 'jsonpath={.metadata.uid} {.metadata.finalizers[*]}') || exit
    if [[ $found != "$3 "* ]]; then
      shift 3
      continue
    fi
    found=${found#* }
    [[ $said == "$3" ]] ||
      say "Waiting for $1${2:+ in $2}${found:+, which has the finalizers $found}"
    said=$3
    ((SECONDS < deadline)) ||
      die "$1${2:+ in $2} is still there after ${timeout}s: \"audit stuck -A\" says why"
    sleep 1
  done
}

# untouched OBJECT NAMESPACE UID fails if it is deleted, terminating or new.
untouched() {
  local found
  found=$(lookup "$1" -n "$2" \
    -o 'jsonpath={.metadata.uid}{.metadata.deletionTimestamp}')
  [[ $found == "$3" ]] || die "$1${2:+ in $2} was to stay, but has been deleted"
}

# exists OBJECT NAMESPACE UID stops the script if another object has its name.
exists() {
  local uid
  uid=$(uid_of "$1" "$2") || exit
  [[ -n $uid ]] || return 1
  [[ $uid == "$3" ]] ||
    die "$1${2:+ in $2} has been replaced since this plan was made"
}

uid_of() { lookup "$1" -n "$2" -o 'jsonpath={.metadata.uid}'; }

# lookup is "kubectl get", but prints nothing if the object or its type is gone.
lookup() {
  local error
  kubectl get "$@" --ignore-not-found 2>/dev/null && return
  error=$(kubectl get "$@" 2>&1 >/dev/null) || true
  [[ $error == *"doesn't have a resource type"* || $error == *'(NotFound)'* ]] ||
    die "cannot read $1: $error"
}

kubectl() { command kubectl --context "$context" "$@"; }

helm() { command helm --kube-context "$context" "$@"; }

say() { printf '%s\n' "$@"; }

step() { printf '\n== %s\n' "$1"; }

die() {
  printf 'Stopped: %s.\n' "$1" >&2
  exit 1
}
