# Usage: guidelines.sh BYTES FILE...
#
# Prints the start of each file, with a NUL after it. A missing file counts as empty.
bytes=$1
shift
cd "$REPO" || exit
for file; do
  if [[ -f $file ]]; then head -c "$bytes" -- "$file" | tr -d '\0'; fi
  printf '\0'
done
