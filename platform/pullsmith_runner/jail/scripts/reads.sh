# Usage: reads.sh SHA
#
# Prints the commit's files and folders that were read since the checkout.
# Fails on a file system that does not record that.
set -euo pipefail
export LC_ALL=C
cd "$REPO"
echo > /base/probe
sleep 0.02
cat /base/probe > /dev/null
[[ $(find /base/probe -anewer /base/probe) ]]

checked_out=$(stat --printf %.9Y /base/index)
{ printf '.\0' && git --git-dir=/base ls-tree -r -t -z --name-only "$1"; } |
  { xargs -0 stat --printf '%.9X\t%n\0' -- 2> /dev/null || true; } | # the setup may have removed some
  cat - <(printf '%s\t\xff\0' "$checked_out") | sort -z | sed -z '1,/\t\xff$/d' | cut -z -f 2-
