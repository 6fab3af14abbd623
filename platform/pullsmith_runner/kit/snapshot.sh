# Usage: snapshot.sh SHA FROM > patch    (the checkout is of SHA; the patch applies to FROM)
#        snapshot.sh SHA --by-setup    (notes the changes so far, to leave them out from now on)
#
# Prints everything that differs from the starting commit, whether the agent committed it or not.
set -euo pipefail
sha=$1
cd "$REPO"

# Ignored files that the agent added on purpose. Only this line reads the agent's own .git.
git -c core.fsmonitor=false diff-index --cached -z --name-only --diff-filter=A "$sha" \
  > /tmp/staged 2> /dev/null || true

export LC_ALL=C GIT_DIR=/base GIT_WORK_TREE=$REPO GIT_INDEX_FILE=/tmp/index GIT_LITERAL_PATHSPECS=1
# New objects go to a folder that is emptied each time, so a killed snapshot leaves nothing stale.
export GIT_OBJECT_DIRECTORY=/base/scratch GIT_ALTERNATE_OBJECT_DIRECTORIES=/base/objects
rm -rf /base/scratch
mkdir /base/scratch
cp -p /base/index /tmp/index

# git would record a new nested repository, as from `cargo new`, as a dangling link. It looks
# inside once the index has an entry there, and `add` then drops that entry again.
while git ls-files -z --others --exclude-standard | grep -z '/$' > /tmp/nested; do
  sed -z "s,.*,160000 $sha\t&.pullsmith-nested," /tmp/nested > /tmp/entries
  cmp -s /tmp/entries /tmp/previous && break
  git update-index -z --add --index-info < /tmp/entries
  mv /tmp/entries /tmp/previous
done

git -c core.safecrlf=false -c core.compression=0 add --all
while IFS= read -r -d '' path; do
  if [[ -f $path || -L $path ]]; then printf '%s\0' "$path"; fi
done < /tmp/staged | git update-index -z --add --stdin

# A file committed with CRLF against its attributes counts as changed though nobody touched it.
git diff-index --cached -z --diff-filter=M "$sha" |
  while read -r -d '' old_mode new_mode old _ && IFS= read -r -d '' path; do
    if [[ ${old_mode#:} == "$new_mode" && -f $path && ! -L $path ]] &&
      [[ $(git hash-object --no-filters -- "$path") == "$old" ]]; then
      printf '%s %s\t%s\0' "$new_mode" "$old" "$path"
    fi
  done | git update-index -z --index-info

# Each change as one record: modes and hashes, a tab, the path.
changes() { git diff-index --cached -z --no-renames "$sha" | sed -z 'N; s/\x0/\t/' | sort -z; }
if [[ ${2-} == --by-setup ]]; then
  changes > /base/by-setup
  head -c 1 /base/by-setup
  exit
elif [[ -s /base/by-setup ]]; then
  changes | comm -z -12 - /base/by-setup |
    sed -zE 's/^:([0-9]+) [0-9]+ ([0-9a-f]+) [^\t]+\t/\1 \2\t/' | git update-index -z --index-info
fi

git -c core.quotePath=false diff-index --cached --patch --binary --full-index --no-renames "$2"
