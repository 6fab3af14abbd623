# Usage: standby.sh < COUNT, SCRIPT and its arguments, each ended by a NUL, then the script's input
IFS= read -r -d '' count || exit
mapfile -t -d '' -n "$count" words
set -- "${words[@]:1}"
# shellcheck source=/dev/null
. "${words[0]}"
