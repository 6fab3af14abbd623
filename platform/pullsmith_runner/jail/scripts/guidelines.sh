# Usage: guidelines.sh BYTES FILE...
#
# Prints the start of each file in base64, one on a line. A missing file counts as empty.
bytes=$1
shift
cd "$REPO" || exit
for file; do
  if [[ -f $file ]]; then head -c "$bytes" -- "$file" | base64 | tr -d '\n'; fi
  echo
done
