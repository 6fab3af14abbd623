# Usage: undelivered.sh SECONDS
#
# Prints the ignored files, and those in the home folder, that have changed since that time.
cd /workspace || exit
git -C repo --git-dir=/base --work-tree=. ls-files -z --others --ignored --exclude-standard \
  --directory | sed -z 's,^,repo/,' | cat - <(printf 'home\0') |
  xargs -0 sh -c 'find "$@" -name __pycache__ -prune -o ! -type d -newerct "@$0" -print0' "$1"
