# Usage: tree.sh SHA
git --git-dir=/base ls-tree -r -z "$1"
