# Usage: standby.sh < COUNT SCRIPT ARGUMENT... INPUT, where each but the input ends with a NUL
#
# Waits to be told which script to run. bash reads no further in a pipe than it has to.
read -r -d '' count || exit
mapfile -d '' -t -n "$count" words
exec /bin/bash "${words[@]}"
