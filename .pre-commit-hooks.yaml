- id: kpreflight
  name: kpreflight
  description: Check that Kubernetes manifests, overlays and charts will apply and run.
  entry: kpreflight check
  language: python
  files: &inputs (\.(ya?ml|json|tpl|env|properties)|(^|/)Kustomization)$
  # One process, so that rules which compare objects see all the changed files together.
  require_serial: true

- id: kpreflight-fix
  name: kpreflight --fix
  description: The same check, after applying the safe fixes.
  entry: kpreflight check --fix
  language: python
  files: *inputs
  require_serial: true
