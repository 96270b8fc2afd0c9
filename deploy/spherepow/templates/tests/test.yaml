{{- /* It starts no round on the fleet, so it is safe at any time: the proofs are its own. */}}
{{- $prover := include "spherepow.firstProverHost" . }}
{{- $steps := list (list "prove" "--round=/etc/spherepow/test/round.json" "--count=400" "--device=cpu" "--threads=1" "--out=/tmp/proofs.json") }}
{{- $verifier := "" }}
{{- if .Values.prover.replicas }}
{{- $steps = append $steps (list "status" (printf "--server=%s:%s" $prover (include "spherepow.port" "prover"))) }}
{{- if .Values.gonka.enabled }}{{ $verifier = $prover }}{{ end }}
{{- end }}
{{- if include "spherepow.hasVerifierPods" . }}{{ $verifier = include "spherepow.host" (list . "verifier") }}{{ end }}
{{- with $verifier }}
{{- $steps = append $steps (list "verify" "--round=/etc/spherepow/test/round.json" "--proofs=/tmp/proofs.json" (printf "--server=%s:%s" . (include "spherepow.port" "verifier"))) }}
{{- end -}}
apiVersion: v1
kind: Pod
metadata:
  {{- include "spherepow.metadata" (list . "test" "test") | nindent 2 }}
    {{ include "spherepow.fullname" . }}-client: "true"
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
    round: '{"block_hash": "helm-test", "block_height": 1, "public_key": "helm-test", "r_target": 1.341, "params": "tiny"}'
spec:
  {{- include "spherepow.podBasics" . | nindent 2 }}
  tolerations: {{ .Values.prover.tolerations | default list | toJson }}
  restartPolicy: Never
  activeDeadlineSeconds: 600
  initContainers:
    {{- range $index, $args := $steps }}
  {{- if eq (add1 $index) (len $steps) }}
  containers:
  {{- end }}
    - name: {{ first $args }}
      {{- include "spherepow.containerBasics" (list $ $.Values.prover.gpus) | nindent 6 }}
      command: [spherepow]
      args:
        {{- toYaml $args | nindent 8 }}
        {{- if $index }}
        {{- include "spherepow.tlsArgs" (list $ "client") | indent 8 }}
        {{- end }}
      env:
        - {name: NVIDIA_VISIBLE_DEVICES, value: void}
      terminationMessagePolicy: FallbackToLogsOnError
      resources:
        requests: {cpu: 100m, memory: 128Mi}
        limits: {cpu: "1", memory: 512Mi}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        - {name: round, mountPath: /etc/spherepow/test}
        {{- include "spherepow.tlsMount" (list $ "client") | indent 8 }}
    {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    - name: round
      downwardAPI:
        items:
          - path: round.json
            fieldRef: {fieldPath: "metadata.annotations['round']"}
    {{- include "spherepow.tlsVolume" (list . "client") | indent 4 }}
