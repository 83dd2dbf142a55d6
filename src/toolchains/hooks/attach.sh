# Sourced ahead of a check. A shim goes on the path only where the real program exists.
for harnessie_name in node python python3 pytest go cargo; do
  if command -v "$harnessie_name" >/dev/null 2>&1; then PATH="$HARNESSIE_HOOKS/shims/$harnessie_name:$PATH"; fi
done
unset harnessie_name HARNESSIE_HOOKS
