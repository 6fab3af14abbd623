# Usage: empty.sh FOLDER
find "$1" -mindepth 1 -delete 2> /dev/null || { chmod -R u+rwX "$1" && find "$1" -mindepth 1 -delete; }
