# Usage: cache.sh pack < note > tar
#        cache.sh restore < tar    (prints the note)
#        cache.sh remove           (undoes a restore)
#
# The cache holds the home folder and the files that git ignores.
set -euo pipefail
cd /workspace

remove() {
  chmod -R u+rwX home repo
  git -C repo clean -ffdxq
  find home -mindepth 1 -delete
}

if [[ $1 == pack ]]; then
  cat > /tmp/note
  git -C repo --git-dir=/base --work-tree=. ls-files -z --others --ignored --exclude-standard \
    --directory | sed -z 's,^,repo/,' > /tmp/ignored
  # The note goes last, because tar does not always notice that an archive was cut short.
  tar -c home --null --verbatim-files-from --files-from=/tmp/ignored -C /tmp note
elif [[ $1 == remove ]]; then
  remove
elif tar -x --skip-old-files --no-same-owner && cat note; then # the commit's own files stay
  rm note
else
  remove # an installer would take half a package for a whole one
  exit 1
fi
