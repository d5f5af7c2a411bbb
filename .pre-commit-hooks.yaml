- id: wai-certify-check
  name: wai-ops/1 certificates match their models
  description: Recomputes every certificate in the repository. wai-certify must be on the PATH.
  entry: wai-certify check --staged
  args: ["."]
  language: system
  # A member may have any name, and deleting a certificate must fail too.
  always_run: true
  pass_filenames: false
