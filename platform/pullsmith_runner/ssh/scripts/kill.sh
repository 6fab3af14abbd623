# Usage: kill MARK
# Kills every process with PULLSMITH_RUN=MARK in its environment, also one that left its session.
for _ in 1 2 3; do
  if [ -r /proc/self/environ ]; then
    pids=$(grep -l "PULLSMITH_RUN=$1" /proc/[0-9]*/environ 2> /dev/null | cut -d/ -f3)
  else
    pids=$(ps -axEww -o pid= -o command= | grep "PULLSMITH_RU[N]=$1" | awk '{ print $1 }')
  fi
  [ -n "$pids" ] || exit 0
  kill -KILL $pids 2> /dev/null
done
exit 0
