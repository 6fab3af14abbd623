# Usage: resume.sh < patch
#
# Puts an earlier run's changes into the checkout. Where the branch has changed the same lines
# since, it leaves conflict markers for the agent.
set -euo pipefail
cd "$REPO"
cat > /tmp/patch
git apply --numstat -z /tmp/patch | cut -z -f3- > /tmp/paths

# A merge cannot start from a file that the branch has deleted since.
bring_back_deleted() {
  git apply --build-fake-ancestor=/tmp/before /tmp/patch
  GIT_INDEX_FILE=/tmp/before git ls-files -z --stage | while IFS= read -r -d '' entry; do
    path=${entry#*$'\t'}
    if [[ ! -e $path && ! -L $path ]]; then printf '%s\0' "$entry"; fi
  done | git update-index -z --index-info
  git checkout -q -- .
}

if ! git apply --whitespace=nowarn /tmp/patch 2> /dev/null; then
  # A three-way merge starts from the index, so drop what the setup did to the same files.
  git update-index -q --refresh || true
  xargs -0r git --literal-pathspecs clean -fxq -- < /tmp/paths
  git checkout -q -- .
  bring_back_deleted
  git apply --whitespace=nowarn --3way /tmp/patch || [[ -n $(git ls-files --unmerged) ]]
  git reset -q
fi

# An ignored file was added on purpose, and is delivered only while it is staged.
{ git check-ignore -z --stdin < /tmp/paths || true; } | git update-index -z --add --remove --stdin
