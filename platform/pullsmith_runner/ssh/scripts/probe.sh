# Usage: probe REPO_PATH
# Prints the real root, the home, the means of confinement and git's two folders, each with a NUL.
fail() { echo "$1" >&2; exit 1; }
real() { (cd -P "$1" && pwd -P); }

[ -d "$1" ] || fail "There is no folder $1 on that machine."
root=$(real "$1") && cd "$root" || fail "This user may not enter $1."
[ -w . ] || fail "This user may not write in $1."
command -v git > /dev/null || fail "git is not installed on that machine."
top=$(git rev-parse --show-toplevel 2>&1) || fail "$1 is not a usable git repository: $top"
[ "$(real "$top")" = "$root" ] || fail "Give the repository's top folder, $top."
home=$(real "$HOME" 2> /dev/null) && [ "$home" != / ] || home=/run
case "$home/" in "${root%/}"/*) fail "It holds the user's whole home, keys included." ;; esac

confinement=none
if bwrap --unshare-user-try --unshare-pid --ro-bind / / --dev /dev --proc /proc --tmpfs /run \
  true 2> /dev/null; then
  confinement=bwrap
elif sandbox-exec -p '(version 1) (allow default)' true 2> /dev/null; then
  confinement=sandbox-exec
fi
printf '%s\0' "$root" "$home" "$confinement" \
  "$(real "$(git rev-parse --git-dir)")" "$(real "$(git rev-parse --git-common-dir)")"
