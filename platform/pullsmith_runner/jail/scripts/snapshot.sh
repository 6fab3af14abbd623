# Usage: snapshot.sh left SHA BYTES FROM   what the agent has left in the tree
#        snapshot.sh all SHA BYTES FROM    that, and the edits that it has set aside
#        snapshot.sh setup SHA BYTES       notes the changes so far, to leave them out from now on
#
# Prints a line of notes, then a patch on SHA of everything that differs from it, committed or not.
# If nothing does, the patch is the one from FROM to SHA. The files in it have BYTES at most.
# The notes are records in base64: a word, a tab, a value and a NUL.
set -euo pipefail
kind=$1 sha=$2 most_bytes=$3 from=${4-}
scripts=${BASH_SOURCE[0]%/*}
cd "$REPO"

export LC_ALL=C GIT_ALLOW_PROTOCOL=none GIT_NO_REPLACE_OBJECTS=1
# The agent's own .git is only ever listed. Its settings must not get to start a program.
agents_git() {
  env -u GIT_DIR -u GIT_INDEX_FILE -u GIT_OBJECT_DIRECTORY \
    timeout 60 git -c core.fsmonitor=false "$@" 2> /dev/null || true
}
# Each change as one record: modes and hashes, a tab, the path.
changes() { git diff-index --cached -z --no-renames "$sha" | sed -z 'N; s/\x0/\t/' | sort -z; }
undo() { sed -zE 's/^:([0-9]+) [0-9]+ ([0-9a-f]+) [^\t]+\t/\1 \2\t/' | git update-index -z --index-info; }
. "$scripts/left-out.sh"
. "$scripts/set-aside.sh"

# Ignored files that the agent added on purpose are among these.
agents_git diff-index --cached -z --name-only --diff-filter=A "$sha" > /tmp/staged
if [[ $kind == all ]]; then list_commits > /tmp/commits; fi

export GIT_DIR=/base GIT_WORK_TREE=$REPO GIT_INDEX_FILE=/tmp/index
# New objects go to a folder that is emptied each time, so a killed snapshot leaves nothing stale.
export GIT_OBJECT_DIRECTORY=/base/scratch GIT_ALTERNATE_OBJECT_DIRECTORIES=/base/objects
rm -rf /base/scratch
mkdir /base/scratch
cp -p /base/index /tmp/index

# git would record a new nested repository, as from `cargo new`, as a dangling link. It looks
# inside once the index has an entry there, and `add` then drops that entry again.
while :; do
  git ls-files -z --others --modified --exclude-standard > /tmp/touched 2> /tmp/warnings
  grep -z '/$' /tmp/touched | sed -z "s,.*,160000 $sha\t&.pullsmith-nested," > /tmp/entries || break
  cmp -s /tmp/entries /tmp/previous && break
  git update-index -z --add --index-info < /tmp/entries
  mv /tmp/entries /tmp/previous
done

leave_out_before_reading
add_the_rest

# A file committed with CRLF against its attributes counts as changed though nobody touched it.
git diff-index --cached -z --diff-filter=M "$sha" |
  while read -r -d '' old_mode new_mode old _ && IFS= read -r -d '' path; do
    if [[ ${old_mode#:} == "$new_mode" && -f $path && ! -L $path ]] &&
      [[ $(git hash-object --no-filters -- "$path") == "$old" ]]; then
      printf '%s %s\t%s\0' "$new_mode" "$old" "$path"
    fi
  done | git update-index -z --index-info

if [[ $kind == setup ]]; then
  changes > /base/by-setup
  sort -z /tmp/left-out > /base/left-out-by-setup
  head -qc 1 /base/by-setup /base/left-out-by-setup
  exit
fi
if [[ $kind == all ]]; then bring_back_what_is_set_aside; fi
if [[ -s /base/by-setup ]]; then changes | comm -z -12 - /base/by-setup | undo; fi
leave_out_from_the_index

if [[ $from == "$sha" ]] || ! git diff-index --cached --quiet "$sha"; then from=$sha; fi
{ printf 'base\t%s\0' "$from" && list_left_out; } | base64 -w 0
echo
git -c core.quotePath=false diff-index --cached --patch --binary --full-index --no-renames "$from"
