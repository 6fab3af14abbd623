# Usage: make_repository SHA BRANCH NAME EMAIL [REF SHA]...
#
# Makes a .git in the current folder, which borrows its objects from /base.
make_repository() {
  git init --quiet --template= --initial-branch="$2"
  echo /base/objects > .git/objects/info/alternates
  git config user.name "$3"
  git config user.email "$4"
  printf 'update %s %s\n' HEAD "$1" "${@:5}" | git update-ref --stdin
}
