# Sourced ahead of a check. A shim goes on the path only where the real program exists.
for harnessie_shim in "$HARNESSIE_HOOKS"/shims/*; do
  if command -v "${harnessie_shim##*/}" >/dev/null 2>&1; then PATH="$harnessie_shim:$PATH"; fi
done
export PYTHONPATH="$HARNESSIE_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}"
unset harnessie_shim HARNESSIE_HOOKS
