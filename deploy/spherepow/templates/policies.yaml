{{- $programs := dict "prover" (include "spherepow.proverPrograms" . | splitList " ") }}
{{- if include "spherepow.hasVerifierPods" . }}
{{- $_ := set $programs "verifier" (list "verifier") }}
{{- end }}

{{- range $component, $inPod := $programs }}
{{- if $.Values.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "spherepow.metadata" (list $ $component $component) | nindent 2 }}
spec:
  maxUnavailable: {{ toJson $.Values.disruptionBudget.maxUnavailable }}
  # A pod with a dead GPU must not keep its machine from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "spherepow.selector" (list $ $component) | nindent 6 }}
{{- end }}
{{- if $.Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "spherepow.metadata" (list $ $component $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "spherepow.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{ dict (printf "%s-client" (include "spherepow.fullname" $)) "true" | toJson }}
        {{- with $.Values.networkPolicy.clients }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      ports:
        {{- range $inPod }}
        - port: {{ include "spherepow.port" . }}
        {{- end }}
    {{- /* A rule with no peers would admit everyone. */}}
    {{- with $.Values.networkPolicy.monitoring }}
    - from:
        {{- toYaml . | nindent 8 }}
      ports:
        {{- range $inPod }}
        - port: {{ include "spherepow.port" . | add1 }}
        {{- end }}
    {{- end }}
{{- end }}
{{- end }}
