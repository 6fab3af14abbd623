# Usage: undelivered.sh SECONDS
#
# Prints the files that the commit lacks, in the tree and the home folder, that have changed since that time.
cd /workspace || exit
git -C repo --git-dir=/base --work-tree=. ls-files -z --others --directory |
  sed -z 's,^,repo/,' | cat - <(printf 'home\0') |
  xargs -0 sh -c 'find "$@" -name __pycache__ -prune -o ! -type d -newerct "@$0" -print0' "$1"
