{{- $name := include "spherepow.fullname" . }}
{{- $tls := .Values.tls }}
{{- $names := dict "server" (include "spherepow.serverNames" . | fromJsonArray) "client" (list (printf "%s-client" $name)) }}

{{- if eq $tls.mode "generated" }}
{{- $authority := "" }}
{{- with lookup "v1" "Secret" .Release.Namespace (printf "%s-authority" $name) }}
{{- $authority = buildCustomCert (get .data "tls.crt") (get .data "tls.key") }}
{{- else }}
{{- $authority = genCA (printf "%s-authority" $name) 7300 }}
{{- end }}
---
# No pod mounts this one.
apiVersion: v1
kind: Secret
metadata:
  {{- include "spherepow.metadata" (list . "authority" "") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $authority.Cert }}
  tls.key: {{ b64enc $authority.Key }}
{{- range $side, $dnsNames := $names }}
{{- $certificate := genSignedCert (printf "%s-%s" $name $side) nil $dnsNames (int $tls.days) $authority }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "spherepow.metadata" (list $ (printf "%s-tls" $side) "") | nindent 2 }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
  ca.crt: {{ b64enc $authority.Cert }}
{{- end }}

{{- else if eq $tls.mode "cert-manager" }}
{{- range $side, $dnsNames := $names }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "spherepow.metadata" (list $ $side "") | nindent 2 }}
spec:
  secretName: {{ include "spherepow.tlsSecret" (list $ $side) }}
  commonName: {{ $name }}-{{ $side }}
  dnsNames: {{ toJson $dnsNames }}
  usages: [digital signature, {{ $side }} auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- toYaml $tls.issuerRef | nindent 4 }}
{{- end }}
{{- end }}
