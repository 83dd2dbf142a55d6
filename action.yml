name: Harnessie Verify
description: Judge a checkout against claims, or review it for regressions, with sandboxed checks and an independent verifier.

inputs:
  workspace:
    description: The checkout under test. This action, the models and the prompt must lie outside it.
    required: true
  claims:
    description: The claims as a Markdown list.
    default: ''
  description:
    description: In place of claims, the pull request's description. Its prose counts, and its template items do not.
    default: ''
  review:
    description: With "true", a change that comes with no claims or description is reviewed for regressions.
    default: 'false'
  checks:
    description: Commands that must exit 0, one a line. The default is the base's test command, and "none" runs nothing.
    default: ''
  base:
    description: The branch or commit that the change is for. The history must reach their merge base, as with fetch-depth 0.
    default: ''
  allow-failing:
    description: With base, tests that fail there and may go on failing. Give a part of each name, one a line.
    default: ''
  unprotect:
    description: With base, globs for the tests and runner settings whose change you approve, one a line.
    default: ''
  exam:
    description: With "false" the verifier sets no exam on the base.
    default: 'true'
  include-ignored:
    description: Paths that the checks need although git ignores them, such as a build, one a line.
    default: ''
  models:
    description: A models.yaml. Without one, a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY picks the model.
    default: ''
  verifier-prompt:
    description: A file that replaces the built-in prompt.
    default: ''
  allow-network:
    description: With "true" the checks may use the network. The verifier never may.
    default: 'false'
  allow-hosts:
    description: The only hosts that the checks may reach, one a line. Leave allow-network off.
    default: ''

outputs:
  report-dir:
    description: The folder that holds report.md, report.json and junit.xml.
    value: ${{ steps.verify.outputs.report-dir }}

runs:
  using: composite
  steps:
    - id: guard
      name: Keep the judge outside the checkout under test
      shell: bash
      env:
        WORKSPACE: ${{ inputs.workspace }}
        MODELS: ${{ inputs.models }}
        PROMPT: ${{ inputs.verifier-prompt }}
      run: |
        checkout=$(realpath -e -- "$WORKSPACE")
        checkout=$(git -C "$checkout" rev-parse --show-toplevel 2>/dev/null || printf %s "$checkout")
        for path in "$GITHUB_ACTION_PATH" "$MODELS" "$PROMPT"; do
          [ -n "$path" ] || continue
          # A link inside the checkout is the checkout's choice, wherever it leads, so every parent is tried.
          for ((at = 1; at <= ${#path}; at++)); do
            [[ $at -eq ${#path} || ${path:at:1} == / ]] || continue
            if [[ $(realpath -m -- "${path:0:at}")/ == "${checkout%/}"/* ]]; then
              printf '%q lies in the checkout under test. Check it out into another folder.\n' "$path" >&2
              exit 2
            fi
          done
        done

    - name: Set up bubblewrap
      shell: bash
      run: |
        command -v bwrap >/dev/null || { sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap; }
        if ! bwrap --unshare-all --ro-bind / / true; then
          sudo apt-get update -qq
          sudo apt-get install -y -qq apparmor-profiles
          sudo apparmor_parser -r /usr/share/apparmor/extra-profiles/bwrap-userns-restrict
        fi

    - name: Build Harnessie
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/prepare.mjs"

    - id: verify
      name: Verify
      shell: bash
      env:
        WORKSPACE: ${{ inputs.workspace }}
        CLAIMS: ${{ inputs.claims }}
        DESCRIPTION: ${{ inputs.description }}
        REVIEW: ${{ inputs.review }}
        CHECKS: ${{ inputs.checks }}
        BASE: ${{ inputs.base }}
        ALLOW_FAILING: ${{ inputs.allow-failing }}
        UNPROTECT: ${{ inputs.unprotect }}
        EXAM: ${{ inputs.exam }}
        INCLUDE_IGNORED: ${{ inputs.include-ignored }}
        MODELS: ${{ inputs.models }}
        PROMPT: ${{ inputs.verifier-prompt }}
        ALLOW_NETWORK: ${{ inputs.allow-network }}
        ALLOW_HOSTS: ${{ inputs.allow-hosts }}
      run: |
        scratch=$(mktemp -d "$RUNNER_TEMP/harnessie-XXXXXX")
        flags=(--workspace="$(realpath -e -- "$WORKSPACE")" --report-dir=report)
        printf '%s\n' "$CLAIMS" >"$scratch/claims.md"
        printf '%s\n' "$DESCRIPTION" >"$scratch/description.md"
        if [[ $DESCRIPTION == *[![:space:]]* ]]; then
          flags+=(--description=description.md)
          [[ $CLAIMS != *[![:space:]]* ]] || flags+=(--criteria=claims.md)
        elif [[ $CLAIMS == *[![:space:]]* || $REVIEW != true ]]; then
          flags+=(--criteria=claims.md)
        fi
        if [ "$CHECKS" = none ]; then
          flags+=(--no-checks)
          CHECKS=
        fi
        [ -z "$BASE" ] || flags+=(--base="$BASE")
        [ -z "$MODELS" ] || flags+=(--models="$(realpath -m -- "$MODELS")")
        [ -z "$PROMPT" ] || flags+=(--verifier-prompt="$(realpath -m -- "$PROMPT")")
        [ "$ALLOW_NETWORK" != true ] || flags+=(--allow-network)
        [ "$EXAM" != false ] || flags+=(--no-exam)
        while IFS= read -r check; do
          [[ $check != *[![:space:]]* ]] || flags+=(--check="${check%$'\r'}")
        done <<<"$CHECKS"
        repeat() {
          while read -r value; do
            value=${value%$'\r'}
            [ -z "$value" ] || flags+=("$1=$value")
          done <<<"$2"
        }
        repeat --allow-failing "$ALLOW_FAILING"
        repeat --unprotect "$UNPROTECT"
        repeat --include-ignored "$INCLUDE_IGNORED"
        repeat --allow-host "$ALLOW_HOSTS"
        echo "report-dir=$scratch/report" >>"$GITHUB_OUTPUT"
        # This folder has no config/models.yaml to be picked up.
        cd "$scratch"
        # Claims and test output are printed, and must not be read as commands to the runner.
        token=$(node -p 'crypto.randomUUID()')
        echo "::stop-commands::$token"
        code=0
        node "$GITHUB_ACTION_PATH/dist/cli.js" verify "${flags[@]}" 2>&1 | tee output || code=$?
        echo "::$token::"
        if [ ! -f report/report.md ]; then
          node "$GITHUB_ACTION_PATH/scripts/report-refusal.mjs" output report
          code=2
        fi
        head -c 1000000 report/report.md >>"$GITHUB_STEP_SUMMARY"
        exit "$code"
