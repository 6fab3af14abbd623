# Usage: snapshot ROOT               prints the hash of the tree as it is now
#        snapshot ROOT TREE BYTES    prints a line of notes, and the patch from that tree to now
#
# The index and the new objects are ours, in $TMPDIR. The user's are only read.
cd "$1" || exit
theirs=$(cd "$(git rev-parse --git-common-dir)" && pwd)/objects
scratch=$(mktemp -d "$TMPDIR/snapshot.XXXXXXXX") && index=$scratch/index || exit
trap 'rm -rf "$scratch"' EXIT
if [ -n "$2" ]; then start=$TMPDIR/index; else start=$(git rev-parse --git-path index); fi
[ ! -f "$start" ] || cp -p "$start" "$index" || exit
mkdir -p "$TMPDIR/objects"
export GIT_INDEX_FILE="$index" GIT_OBJECT_DIRECTORY="$TMPDIR/objects"
export GIT_ALTERNATE_OBJECT_DIRECTORIES="\"$theirs\""
ours() { git -c core.fsmonitor=false -c core.splitIndex=false -c core.safecrlf=false "$@"; }

# People mark local configuration as unchanged, which would hide the agent's edits to it.
[ -n "$2" ] || git ls-files -z | ours update-index -z --no-assume-unchanged --stdin 2> /dev/null

# A large file must not keep all the others out of the patch.
export scratch largest=$(($3 / 3))
printf '%s\0' . ':(exclude,glob)**/.pullsmith-part-*' > "$scratch/paths"
if [ -n "$2" ]; then
  ours ls-files -z --others --modified --exclude-standard | xargs -0 -n 500 sh -c '
    for path; do set -- "$@" "./$path" && shift; done
    [ $# -eq 0 ] || find "$@" -prune -type f -size "+${largest}c" -print0' large 2> /dev/null |
    xargs -0 sh -c 'for path; do
      printf ":(exclude,literal)%s\0" "${path#./}" >> "$scratch/paths"
      printf "in_place\t%s\0" "${path#./}"
    done' note | base64 | tr -d '\n'
  echo
fi

# Status 1 means that a file could not be read, which must not hide the others.
ours add --all --ignore-errors --pathspec-from-file="$scratch/paths" --pathspec-file-nul ||
  [ $? -eq 1 ] || exit
if [ -n "$2" ]; then
  ours -c core.quotePath=false diff-index --cached --patch --binary --full-index --no-renames "$2"
else
  ours write-tree && { [ ! -f "$index" ] || mv "$index" "$TMPDIR/index"; }
fi
