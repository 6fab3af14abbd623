# Runs "$@" until it ends or our input does. sshd itself leaves commands running when a client goes.
exec 3<&0
"$@" < /dev/null 3<&- &
command=$!
{ read -r _; kill -KILL 0; } <&3 > /dev/null 2>&1 &
watcher=$!
wait "$command"
status=$?
kill "$watcher" 2> /dev/null
exit "$status"
