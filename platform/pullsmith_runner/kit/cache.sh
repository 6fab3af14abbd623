# Usage: cache.sh pack NOTE > tar
#        cache.sh restore < tar    (prints the note)
#
# The cache holds the home folder and the files that git ignores.
set -euo pipefail
cd /workspace

if [[ $1 == pack ]]; then
  echo "$2" > /tmp/note
  git -C repo --git-dir=/base --work-tree=. ls-files -z --others --ignored --exclude-standard \
    --directory | sed -z 's,^,repo/,' > /tmp/ignored
  # The note goes last, because tar does not always notice that an archive was cut short.
  tar -c home --null --verbatim-files-from --files-from=/tmp/ignored -C /tmp note
elif tar -x --skip-old-files --no-same-owner && cat note; then # the commit's own files stay
  rm note
else
  # An installer would take half a package for a whole one.
  git -C repo --git-dir=/base --work-tree=. clean -ffdxq
  find home -mindepth 1 -delete
  exit 1
fi
