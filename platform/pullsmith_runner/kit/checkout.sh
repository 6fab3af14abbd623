# Usage: checkout.sh [SHA BRANCH NAME EMAIL [REF SHA]...] < tar of git packs
#
# /base is a git directory that the agent can only read. Snapshots are taken against it, so
# nothing that the agent does to its own .git can cost it its work.
set -euo pipefail

# A sandbox that hibernated has its last turn's files. Only those that git ignores are kept.
woken=
if [[ -e /base/index ]]; then woken=yes; fi
if [[ -e /base/HEAD ]]; then rm -rf /base/objects /base/by-setup /base/index.lock; fi

git init --quiet --bare --template= /base
tar -x -C /base/objects/pack
(($#)) || exit 0 # a reviewer needs only the objects

sha=$1 branch=$2 name=$3 email=$4
shift 4
cd "$REPO"
if [[ $woken ]]; then
  rm -rf .git
  # The old index names objects that may be gone, as after a squash merge.
  rm /base/index
fi

# The agent's own .git is made while the files are written.
{
  git init --quiet --template= --initial-branch="$branch"
  echo /base/objects > .git/objects/info/alternates
  git config user.name "$name"
  git config user.email "$email"
  printf 'update %s %s\n' HEAD "$sha" "$@" | git update-ref --stdin
} &
git --git-dir=/base --work-tree=. -c checkout.workers=0 read-tree -u --reset "$sha"
wait $!

if [[ $woken ]]; then git --git-dir=/base --work-tree=. clean -ffdq; fi
cp -p /base/index .git/index
